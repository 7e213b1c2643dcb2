package match

import (
	"unicode"
	"unicode/utf8"
)

// keyOf returns the one rune that stands for all cases of r, or for all white space.
func keyOf(r rune) rune {
	switch {
	case 'a' <= r && r <= 'z', isIdeograph(r), r == '。', r == '、':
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
		return alnum[byte(r)]
	case r < 0xE00: // before the first unspaced script
	case isIdeograph(r), 0x3000 <= r && r <= 0x30FF, unicode.In(r, unspaced...):
		return false
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) && !unicode.Is(unicode.Me, r)
}

// classify is keyOf and inWord, with a short way for most of English and Chinese.
func classify(r rune) (key rune, word bool) {
	if uint32(r-'a') < 26 || isIdeograph(r) {
		return r, r <= 'z'
	}
	return classifyOther(r)
}

func classifyOther(r rune) (key rune, word bool) {
	if r < 'A' && r >= ' ' {
		return r, alnum[byte(r)]
	}
	return keyOf(r), inWord(r)
}

var alnum = func() (table [256]bool) {
	for c := range byte(utf8.RuneSelf) {
		table[c] = (c|0x20)-'a' < 26 || c-'0' < 10
	}
	return table
}()
