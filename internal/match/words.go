package match

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxWordsBytes = 4 << 20
	maxWordsNodes = 2<<20 - 1 // 48 MiB of edges
	maxWordRunes  = 1000
	// wordsStride is how many bytes are read between two looks at the clock.
	wordsStride = 64 << 10
)

// words finds the entries of a list. An alternation in RE2 would not do: it has no Unicode word boundary, and reports
// one candidate where several overlap.
type words struct{ trie trie }

func compileWords(source string) (engine, error) {
	if len(source) > maxWordsBytes {
		return nil, fmt.Errorf("the list has %d bytes; the limit is %d", len(source), maxWordsBytes)
	}
	w := &words{newTrie()}
	var key []rune
	line := 0
	for entry := range strings.Lines(source) {
		line++
		key = key[:0]
		for _, r := range strings.TrimSpace(Fold(entry)) {
			if r = keyOf(r); r != ' ' || key[len(key)-1] != ' ' {
				key = append(key, r)
			}
		}
		if len(key) > maxWordRunes {
			return nil, fmt.Errorf("line %d has %d characters; the limit is %d", line, len(key), maxWordRunes)
		}
		if len(w.trie.ends)+len(key) > maxWordsNodes {
			return nil, fmt.Errorf("the list is too large from line %d on; split it", line)
		}
		if len(key) > 0 {
			w.trie.add(key)
		}
	}
	if len(w.trie.ends) == 1 {
		return nil, errors.New("the list has no word")
	}
	return w, nil
}

// keyOf returns the one rune that stands for all cases of r, or for all white space.
func keyOf(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z', isIdeograph(r):
		return r
	case 'A' <= r && r <= 'Z':
		return r + 'a' - 'A'
	case unicode.IsSpace(r):
		return ' '
	case r == '’': // phones type it for an apostrophe
		return '\''
	default:
		return unicode.ToLower(unicode.ToUpper(r))
	}
}

// unspaced lists the scripts in which a word may touch its neighbour. Korean is spaced, but attaches its particles.
var unspaced = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Bopomofo, unicode.Hangul,
	unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan, unicode.Yi,
}

// inWord reports whether r is part of a word in a spaced script. An underscore is not, so snake_case has two words.
func inWord(r rune) bool {
	switch {
	case r < utf8.RuneSelf:
		return isAlnum(byte(r))
	case r < 0xE00: // before the first unspaced script
	case isIdeograph(r), 0x3000 <= r && r <= 0x30FF, unicode.In(r, unspaced...):
		return false
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Me, r)
}

func isAlnum(c byte) bool { return (c|0x20)-'a' < 26 || c-'0' < 10 }

func (*words) rulesOut(*view) bool { return false }

func (w *words) scan(c *cursor, want int, _ *limits) error {
	s, i := c.view.text, c.pos
	prev, _ := utf8.DecodeLastRuneInString(s[:i])
	afterWord := inWord(prev)
	gaps := gaps{folding: c.view.folding}
	gap := gaps.next(i)
	for work := 0; i < len(s) && work < wordsStride && len(c.queue) < want; {
		if c.open.End > 0 && i >= int(c.open.End) {
			c.closeMatch()
			continue
		}
		if i > gap {
			gap = gaps.next(i)
		}
		r, n := utf8.DecodeRuneInString(s[i:])
		word := inWord(r)
		if !word || !afterWord || i == gap && gaps.at(i) {
			if node := w.trie.next(0, keyOf(r)); node != 0 {
				end, read := w.longest(s, i+n, node, r, gaps)
				work += read - i
				if end > 0 && c.open.End == 0 {
					c.open.Start = int32(i)
				}
				c.open.End = max(c.open.End, int32(end))
			}
		}
		afterWord = word
		next := i + n
		if word && i != gap {
			for stop := min(gap, len(s), next+wordsStride); next < stop && isAlnum(s[next]); {
				next++
			}
		}
		work += next - i
		i = next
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

// longest follows the trie from node, which the rune last led to, along s[i:]. It returns the end of the longest entry
// that ends a word, or 0, and how far it read.
func (w *words) longest(s string, i int, node int32, last rune, gaps gaps) (end, read int) {
	for node != 0 {
		r, n := utf8.DecodeRuneInString(s[i:])
		if w.trie.ends[node] && (!inWord(last) || !inWord(r) || gaps.at(i)) {
			end = i
		}
		if n == 0 {
			break
		}
		i += n
		last = keyOf(r)
		if node = w.trie.next(node, last); node != 0 && last == ' ' {
			i = len(s) - len(strings.TrimLeftFunc(s[i:], unicode.IsSpace))
		}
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
