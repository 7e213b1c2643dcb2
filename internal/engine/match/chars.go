package match

import (
	"strings"
	"sync/atomic"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxGrowth is how many times longer, in bytes, folding may make a character.
const maxGrowth = 3

// traits says what folding does to a character. Zero means nothing.
type traits uint8

const (
	replaced traits = 1 << iota // has another, compatible form
	dropped                     // is invisible
	joining                     // may combine with the character before it
)

const pageSize = 128

// A page describes pageSize neighbouring characters. Pages are built on first use, since few scripts meet in one process.
type page struct {
	traits [pageSize]traits
	forms  [pageSize]string
}

var (
	pages     [(unicode.MaxRune + 1) / pageSize]atomic.Pointer[page]
	plainPage page
)

func pageOf(r rune) *page {
	if p := pages[r/pageSize].Load(); p != nil {
		return p
	}
	return buildPage(r / pageSize)
}

func traitsOf(r rune) traits { return pageOf(r).traits[r%pageSize] }

// formOf is meaningful for a replaced character only.
func formOf(r rune) string { return pageOf(r).forms[r%pageSize] }

func buildPage(n rune) *page {
	p, first := &plainPage, n*pageSize
	// Planes 3 to 13, 15 and 16 hold only ideographs, private use and unassigned code points.
	if plane := first >> 16; plane < 3 || plane == 14 {
		var built page
		for i := range rune(pageSize) {
			built.traits[i], built.forms[i] = describe(first + i)
		}
		if built.traits != plainPage.traits {
			p = new(built)
		}
	}
	pages[n].Store(p)
	return p
}

func describe(r rune) (t traits, form string) {
	if r < utf8.RuneSelf || isIdeograph(r) || !utf8.ValidRune(r) {
		return 0, ""
	}
	if isInvisible(r) {
		return dropped, ""
	}
	s := string(r)
	if f := norm.NFKC.String(s); f != s && !misleads(r, f) {
		t, form, s = replaced, f, f
	}
	if !norm.NFC.PropertiesString(s).BoundaryBefore() {
		t |= joining
	}
	return t, form
}

func isIdeograph(r rune) bool { return 0x4E00 <= r && r <= 0x9FFF }

func isInvisible(r rune) bool {
	return r == utf8.RuneError ||
		unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) &&
			!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// misleads reports whether r is better left alone than replaced by its compatibility form.
func misleads(r rune, form string) bool {
	switch {
	case len(form) > maxGrowth*utf8.RuneLen(r):
		return true
	case r == '™' || r == '℠': // would become part of the name before it
		return true
	case len(form) > 1 && form[0] == ' ': // a spacing accent would become a space
		return true
	default: // ², ½, ① and ㎡ would lengthen the number beside them
		return !unicode.IsDigit(r) && strings.ContainsAny(form, "0123456789")
	}
}
