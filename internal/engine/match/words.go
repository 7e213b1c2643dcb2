package match

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strings"
	"unicode"
	"unicode/utf8"
	"unsafe"
)

const (
	maxWordsBytes = 4 << 20
	maxWordsNodes = 1 << 20 // 32 MiB of edges
	maxWordRunes  = 1000
	openingBits   = 17
	// wordsStride is how many bytes are read between two looks at the clock.
	wordsStride = 64 << 10
)

// words finds the entries of a list. An alternation in RE2 would not do: it has no Unicode word boundary, and reports
// one candidate where several overlap.
type words struct {
	trie     trie
	paid     int
	openings [1 << openingBits / 64]uint64 // hashes of the ASCII letters and digits that entries begin with
}

func compileWords(source string, budget Budget) (engine, error) {
	if len(source) > maxWordsBytes {
		return nil, fmt.Errorf("the list has %d bytes; the limit is %d", len(source), maxWordsBytes)
	}
	w := &words{}
	// This makes room at once for most lists of that many bytes.
	if err := w.grow(1<<bits.Len(uint(max(len(source)/2, 255))), budget); err != nil {
		return nil, err
	}
	var key []rune
	line := 0
	for entry := range strings.Lines(source) {
		line++
		key = entryKey(key[:0], entry)
		if len(key) > maxWordRunes {
			return nil, fmt.Errorf("line %d has %d characters; the limit is %d", line, len(key), maxWordRunes)
		}
		if w.trie.size+len(key) >= maxWordsNodes {
			return nil, fmt.Errorf("the list is too large from line %d on; split it", line)
		}
		for 2*(w.trie.size+len(key)) > len(w.trie.edges) {
			if err := w.grow(2*len(w.trie.edges), budget); err != nil {
				return nil, err
			}
		}
		if len(key) > 0 {
			w.add(key)
		}
	}
	if w.trie.size == 0 {
		return nil, errors.New("the list has no word")
	}
	return w, nil
}

// entryKey fills key, which is empty, with an entry as the trie holds it.
func entryKey(key []rune, entry string) []rune {
	for _, r := range strings.TrimSpace(Fold(entry)) {
		r = keyOf(r)
		if r != ' ' || key[len(key)-1] != ' ' {
			key = append(key, r)
		}
	}
	return key
}

// grow pays for a table of that many edges before it makes one.
func (w *words) grow(edges int, budget Budget) error {
	weight := int(unsafe.Sizeof(*w)) + edges*int(unsafe.Sizeof(edge{}))
	if err := pay(budget, w, weight-w.paid); err != nil {
		return err
	}
	w.paid = weight
	w.trie.resize(edges)
	return nil
}

func (w *words) weight() int { return w.paid }

func (w *words) add(key []rune) {
	w.trie.add(key)
	var h uint32
	for _, r := range key {
		if r >= utf8.RuneSelf || !alnum[byte(r)] {
			break
		}
		h = hashLetter(h, byte(r))
	}
	h >>= 32 - openingBits
	w.openings[h/64] |= 1 << (h % 64)
}

func hashLetter(h uint32, c byte) uint32 { return (h + uint32(c|0x20)) * 0x9E3779B1 }

// skipPlain passes over the ASCII words at i that begin no entry, and what parts them. It is most of an English text.
func (w *words) skipPlain(s string, i int) int {
	for {
		var h uint32
		end := i
		for ; end < len(s) && alnum[s[end]]; end++ {
			h = hashLetter(h, s[end])
		}
		h >>= 32 - openingBits
		if end == len(s) || s[end] >= utf8.RuneSelf || w.trie.mayStart(rune(s[end])) ||
			end > i && w.openings[h/64]&(1<<(h%64)) != 0 {
			return i
		}
		i = end + 1
	}
}

// skip passes over text where no entry starts, up to about stop. It is told, and tells, whether a word ends at the place.
func (w *words) skip(c *cursor, i, gap, stop int, afterWord bool) (int, bool) {
	s := c.view.text
	if c.candidates != nil {
		i = runeStart(s, c.candidates.next(i, stop))
		prev, _ := utf8.DecodeLastRuneInString(s[:i])
		return i, inWord(prev)
	}
	if !afterWord && s[i] < utf8.RuneSelf {
		i = w.skipPlain(s[:min(gap, stop)], i)
	}
	return i, afterWord
}

func (*words) rulesOut(*view) bool { return false }

func (w *words) scan(c *cursor, want int, _ *limits) error {
	s, i := c.view.text, c.pos
	prev, _ := utf8.DecodeLastRuneInString(s[:i])
	afterWord := inWord(prev)
	gaps := gaps{folding: c.view.folding}
	gap := gaps.next(i)
	for stop := min(len(s), i+wordsStride); i < stop; {
		if c.open.End > 0 && i >= int(c.open.End) {
			if c.closeMatch(); len(c.queue) >= want {
				break
			}
		}
		if i > gap {
			gap = gaps.next(i)
		}
		if c.open.End == 0 {
			i, afterWord = w.skip(c, i, gap, stop, afterWord)
			if i >= stop {
				break
			}
			if i > gap {
				gap = gaps.next(i)
			}
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		key, word := classify(r)
		if w.trie.mayStart(key) && (!word || !afterWord || i == gap && gaps.at(i)) {
			end, read := w.longest(s, i+n, key, word, gaps)
			stop -= read - i - n // reading ahead is work too
			if end > 0 && c.open.End == 0 {
				c.open.Start = int32(i)
			}
			c.open.End = max(c.open.End, int32(end))
		}
		afterWord = word
		for i += n; word && i < min(gap, stop) && alnum[s[i]]; {
			i++
		}
	}
	if c.pos, c.done = i, i == len(s); c.done && c.open.End > 0 {
		c.closeMatch()
	}
	return nil
}

func (c *cursor) closeMatch() {
	c.report(int(c.open.Start), int(c.open.End))
	c.open = Range{}
}

// longest follows the trie along key and then s[i:]. It returns the end of the longest entry that ends a word, or 0,
// and how far it read.
func (w *words) longest(s string, i int, key rune, word bool, gaps gaps) (end, read int) {
	for at := w.trie.slot(0, key); at.to != 0; at = w.trie.slot(at.to, key) {
		if key == ' ' {
			i = len(s) - len(strings.TrimLeftFunc(s[i:], unicode.IsSpace))
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		afterWord := word
		key, word = classify(r)
		if at.ends() && (!afterWord || !word || gaps.at(i)) {
			end = i
		}
		if n == 0 || !at.mayLeadTo(key) {
			break
		}
		i += n
	}
	return end, i
}

// gaps finds the places in a folded text where an invisible character was removed. Each may be the edge of a word.
type gaps struct {
	folding *folding
	hint    int
}

// at reports whether there is a gap at i.
func (g *gaps) at(i int) bool {
	if g.next(i) != i {
		return false
	}
	e := g.folding.edits[g.hint]
	// A soft hyphen says that the word goes on.
	return e.dstLen == 0 && g.folding.src[e.src:e.src+int32(e.srcLen)] != "\u00AD"
}

// next returns the first place at or after i that may be a gap.
func (g *gaps) next(i int) int {
	if f := g.folding; f != nil {
		if g.hint = f.editsBefore(int32(i), g.hint); g.hint < len(f.edits) {
			return int(f.edits[g.hint].dst)
		}
	}
	return math.MaxInt
}
