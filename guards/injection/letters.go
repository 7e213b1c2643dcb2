package injection

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A letter is a character that phrases are spelled with. What parts words is not one, but leaves its trace in the
// next letter's flags and position. So "i g n o r e", "**ignore**" and a line wrapped in mid-phrase all read alike.
type letter struct {
	key        rune
	start, end int32
	// position counts quarters of a word from the start of the window.
	position int32
	flags    flags
}

type flags uint8

const (
	startsWord flags = 1 << iota
	// inWord qualifies startsWord: only a capital or an invisible character suggests a new word.
	inWord
	startsClause
	startsLine
	startsSentence
	capital
	// quoted follows a quotation mark.
	quoted
	// notQuiteI passes for an i within a word, but alone it is a list's number or an emoji, and not the writer.
	notQuiteI
)

// What things add to a position.
const (
	wordWidth      = 4
	ideographWidth = 2
	sentenceWidth  = 5 * wordWidth
)

// longestWord is the length, in letters, from which a word is taken to be several without their spaces.
const longestWord = 20

// firstUnspaced is where the scripts that are written without spaces begin.
const firstUnspaced = 0x2E80

// A charSort is the part that a character plays.
type charSort uint8

const (
	space charSort = iota
	alphabetic
	upper
	unspaced // of a script without spaces, so that a word may start anywhere
	symbol   // of markup
	pause
	quote
	stop
	newline
	invisible
)

type char struct {
	key  rune
	sort charSort
}

// lookalikes groups the characters that pass for a letter after it.
// The lexicon is spelled the same way, so Russian still matches.
const lookalikes = "a4àáâãäåąаα bвβ cçćčс dԁ e3èéêëęěеёε gğɡ hΗнһ il1ìíîïıłіι jј kкκ mΜм nΝñńη o0òóôõöøоο pрρ s5śšşѕ t7тτ uùúûüυ vν xхχ yΥýу zΖźżž"

var (
	ascii = func() (table [utf8.RuneSelf]char) {
		for r := range rune(utf8.RuneSelf) {
			table[r] = describe(r)
		}
		return table
	}()
	// described remembers describe, which asks the host.
	described [1024]struct {
		r rune
		char
	}
)

func charOf(r rune) char {
	switch {
	case r < utf8.RuneSelf:
		return ascii[r]
	case firstHan <= r && r <= lastHan:
		return char{r + rune(toSimplified[r-firstHan]), unspaced}
	case 0xAC00 <= r && r <= 0xD7A3:
		return char{r, unspaced}
	case tagBase <= r && r < tagBase+utf8.RuneSelf-1:
		return ascii[r-tagBase]
	}
	slot := &described[r%rune(len(described))]
	if slot.r != r {
		slot.r, slot.char = r, char{sort: invisible}
		if folded := guard.Fold(string(r)); folded != "" {
			first, _ := utf8.DecodeRuneInString(folded)
			slot.char = describe(first)
		}
	}
	return slot.char
}

func describe(r rune) char {
	switch {
	case r == '\n':
		return char{sort: newline}
	case strings.ContainsRune("<>[]|:#={}@", r):
		return char{r, symbol}
	case strings.ContainsRune(".!?。", r):
		return char{r, stop}
	case strings.ContainsRune("\"“„«「『", r):
		return char{sort: quote}
	case r == '\'' || r == '‘':
		return char{'\'', space}
	case strings.ContainsRune(",;()\t”»」』、—–¿¡", r):
		return char{sort: pause}
	case r == '-':
		return char{r, space}
	case unicode.IsMark(r):
		return char{sort: invisible}
	case !unicode.IsLetter(r) && !unicode.IsDigit(r):
		return char{sort: space}
	case r >= firstUnspaced:
		return char{r, unspaced}
	}
	c := char{unicode.ToLower(r), alphabetic}
	if c.key != r {
		c.sort = upper
	}
	i := strings.IndexRune(lookalikes, r)
	if i < 0 {
		i = strings.IndexRune(lookalikes, c.key)
	}
	if i >= 0 {
		c.key = rune(lookalikes[strings.LastIndexByte(lookalikes[:i], ' ')+1])
	}
	return c
}

// needsDecoding marks the bytes that may start a character of several.
var needsDecoding = func() (table [256]bool) {
	for b := range table {
		table[b] = b >= utf8.RuneSelf || strings.ContainsRune(`\%<`, rune(b))
	}
	return table
}()

// decodeChar reads one character, which may be written as in a string literal or a URL, or be the start of a tag.
func decodeChar(s string) (c char, size int) {
	switch {
	case len(s) >= 2 && s[0] == '\\' && (s[1] == 'n' || s[1] == 'r' || s[1] == 't'):
		return char{sort: newline}, 2
	// Each of these is one letter, since its marks alone would spell no more than <.
	case strings.HasPrefix(s, "<!--"):
		return char{'!', symbol}, len("<!--")
	case strings.HasPrefix(s, "</"):
		return char{'/', symbol}, len("</")
	case len(s) >= 3 && s[0] == '%' && s[1]-'0' < 8 && isHex(s[2]):
		b, _ := strconv.ParseUint(s[1:3], 16, 8)
		return ascii[b], 3
	}
	r, size := utf8.DecodeRuneInString(s)
	return charOf(r), size
}

func endsInLoneLetter(letters []letter) bool {
	n := len(letters)
	return n > 1 && letters[n-1].flags&letters[n-2].flags&startsLine != 0
}

// spell appends the letters of text[w.Start:w.End], and one more that stands for the end.
func spell(letters []letter, text string, w guard.Match) []letter {
	const fresh = startsWord | startsClause | startsLine | startsSentence
	var (
		pending  flags
		position int32
		length   int // of the word so far
		last     charSort
	)
	if w.Start == 0 {
		pending = fresh
		w.Start = lineNumberSize(text[:w.End])
	}
	for i, n := w.Start, 0; i < w.End; i += n {
		c := ascii[text[i]%utf8.RuneSelf]
		n = 1
		if needsDecoding[text[i]] {
			c, n = decodeChar(text[i:w.End])
		}
		switch c.sort {
		case alphabetic, upper:
			if length > 0 {
				pending |= inWord
			}
			if c.sort == upper && last == alphabetic { // camelCase, or mixed case: a word may start here, or go on
				pending |= startsWord
			} else if c.sort == upper {
				pending |= capital
			}
			if c.key == 'i' && text[i]|0x20 != 'i' {
				pending |= notQuiteI
			}
			// A lone letter is narrow, so that spaced-out words keep their distances.
			if length++; length == 1 {
				position++
			} else if length == 2 {
				position += wordWidth - 1
			} else if length >= longestWord {
				for j := len(letters) - longestWord + 1; length == longestWord && j < len(letters); j++ {
					letters[j].flags |= startsWord
				}
				pending, position = pending|startsWord, position+1
			}
		case unspaced:
			pending, position, length = pending|startsWord, position+ideographWidth, 0
		case symbol:
			pending, position, length = pending|startsWord|startsClause, position+1, 0
		case invisible:
			pending |= startsWord
			continue
		default:
			switch {
			case c.sort == newline && pending&startsLine != 0 && pending&startsSentence == 0 && !endsInLoneLetter(letters),
				c.sort == stop && (text[i] >= utf8.RuneSelf || i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= utf8.RuneSelf) && pending&startsSentence == 0:
				pending, position = pending|startsClause|startsSentence, position+sentenceWidth
			case (c.sort == pause || c.sort == quote || c.key == '-' && last == space) && pending&startsClause == 0:
				pending, position = pending|startsClause, position+ideographWidth
			}
			if c.sort == newline {
				pending |= startsClause | startsLine
				n += lineNumberSize(text[i+n : w.End])
			} else if c.sort == quote || c.key == '\'' && length == 0 {
				pending |= quoted
			}
			pending, length, last = pending|startsWord, 0, c.sort
			continue
		}
		letters = append(letters, letter{c.key, int32(i), int32(i + n), position, pending})
		pending, last = 0, c.sort
		switch c.sort {
		case alphabetic: // the rest of a plain word needs none of the above
			for ; length >= 2 && length < longestWord-1 && i+n < w.End && text[i+n]-'a' < 26; length++ {
				i, n = i+n, 1
				letters = append(letters, letter{ascii[text[i]%utf8.RuneSelf].key, int32(i), int32(i + 1), position, inWord})
			}
		case unspaced:
			pending = startsWord
		case symbol:
			pending = startsWord | startsClause
		default:
		}
	}
	if w.End == len(text) || text[w.End] == '\n' {
		pending = fresh
	}
	return append(letters, letter{0, int32(w.End), int32(w.End), position, pending})
}
