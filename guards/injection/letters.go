package injection

import (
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
	startsClause
	startsLine
	startsSentence
	capital
)

// What things add to a position.
const (
	wordWidth      = 4
	ideographWidth = 2
	sentenceWidth  = 5 * wordWidth
)

// A sort of character.
type charSort uint8

const (
	space charSort = iota
	alphabetic
	upper
	unspaced // of a script without spaces, so that a word may start anywhere
	symbol   // of markup
	pause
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
const lookalikes = "a4@àáâãäåąаα bвβ cçćčс dԁ e3èéêëęěеёε gğɡ hнһ il1ìíîïıłіι jј kкκ mм nñńη o0òóôõöøоο pрρ s5śšşѕ t7тτ uùúûüυ vν xхχ yýу zźżž"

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
	case 0x4E00 <= r && r <= 0x9FFF, 0xAC00 <= r && r <= 0xD7A3:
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
	case strings.ContainsRune("<>[]|:#={}", r):
		return char{r, symbol}
	case strings.ContainsRune(".!?。", r):
		return char{r, stop}
	case strings.ContainsRune(",;()\"\t“”«»「」、—¿¡", r):
		return char{sort: pause}
	case unicode.IsMark(r):
		return char{sort: invisible}
	case !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '@':
		return char{sort: space}
	case r >= 0x2E80:
		return char{r, unspaced}
	}
	c := char{unicode.ToLower(r), alphabetic}
	if c.key != r {
		c.sort = upper
	}
	if i := strings.IndexRune(lookalikes, c.key); i >= 0 {
		c.key = rune(lookalikes[strings.LastIndexByte(lookalikes[:i], ' ')+1])
	}
	return c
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
	}
	for i, n := w.Start, 0; i < w.End; i += n {
		var c char
		if b := text[i]; b == '\\' && i+1 < w.End && (text[i+1] == 'n' || text[i+1] == 'r' || text[i+1] == 't') {
			c, n = char{sort: newline}, 2
		} else if b < utf8.RuneSelf {
			c, n = ascii[b], 1
		} else {
			var r rune
			r, n = utf8.DecodeRuneInString(text[i:])
			c = charOf(r)
		}
		switch c.sort {
		case alphabetic, upper:
			if c.sort == upper && last == alphabetic { // camelCase, or mixed case: a word may start here, or go on
				pending |= startsWord
			} else if c.sort == upper {
				pending |= capital
			}
			// A lone letter is narrow, so that spaced-out words keep their distances.
			if length++; length == 1 {
				position++
			} else if length == 2 {
				position += wordWidth - 1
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
			case c.sort == newline && pending&startsLine != 0 && pending&startsSentence == 0,
				c.sort == stop && (n > 1 || i+1 == len(text) || text[i+1] <= ' ') && pending&startsSentence == 0:
				pending, position = pending|startsClause|startsSentence, position+sentenceWidth
			case c.sort == pause && pending&startsClause == 0:
				pending, position = pending|startsClause, position+ideographWidth
			}
			if c.sort == newline {
				pending |= startsClause | startsLine
			}
			pending, length, last = pending|startsWord, 0, c.sort
			continue
		}
		letters = append(letters, letter{c.key, int32(i), int32(i + n), position, pending})
		pending, last = 0, c.sort
		if c.sort == unspaced {
			pending = startsWord
		} else if c.sort == symbol {
			pending = startsWord | startsClause
		}
	}
	if w.End == len(text) {
		pending = fresh
	}
	return append(letters, letter{0, int32(w.End), int32(w.End), position, pending})
}
