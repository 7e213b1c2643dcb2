package guard

import (
	"iter"
	"strings"

	"github.com/guardrail/guardrail/abi"
)

// Pattern is matched by the host in linear time, hundreds of times faster than package regexp in a guest.
// Make patterns in package variables or in Setup, where an invalid one fails the load with its cause.
type Pattern struct{ handle int32 }

// Regex compiles an RE2 expression that sees through full-width forms and invisible characters.
func Regex(expression string) Pattern { return Pattern{hostCompile(expression, abi.Regex)} }

// ExactRegex compiles an RE2 expression that is matched against the text as it is.
func ExactRegex(expression string) Pattern { return Pattern{hostCompile(expression, abi.Exact)} }

// Words compiles a list of words and phrases. It ignores case, width and runs of white space,
// and matches whole words except in scripts that are written without spaces.
func Words(words ...string) Pattern {
	var list strings.Builder
	for _, word := range words {
		list.WriteString(strings.ReplaceAll(word, "\n", " "))
		list.WriteByte('\n')
	}
	return Pattern{hostCompile(list.String(), abi.Words)}
}

// Match is a range of bytes in the text that was searched, before any folding.
type Match struct{ Start, End int }

// Match reports whether the request's text has a match.
func (p Pattern) Match(Request) bool { return p.any(nil) }

// MatchString reports whether s has a match.
func (p Pattern) MatchString(s string) bool { return p.any(&s) }

// Find ranges over the matches in the request's text, without copying that into the guest.
func (p Pattern) Find(Request) iter.Seq[Match] { return p.all(nil) }

// FindIn ranges over the matches in s.
func (p Pattern) FindIn(s string) iter.Seq[Match] { return p.all(&s) }

// Mark reports every match in the request's text under label, and returns the first.
func (p Pattern) Mark(req Request, label string) (first Match, found bool) {
	for m := range p.Find(req) {
		if req.Mark(m, label); !found {
			first, found = m, true
		}
	}
	return first, found
}

func (p Pattern) any(text *string) bool {
	var one [1][2]int32
	return hostFind(p.handle, text, 0, one[:]) > 0
}

func (p Pattern) all(text *string) iter.Seq[Match] {
	return func(yield func(Match) bool) {
		var first [64][2]int32
		for page, skip := first[:], 0; ; {
			n := hostFind(p.handle, text, skip, page)
			for _, m := range page[:n] {
				if !yield(Match{int(m[0]), int(m[1])}) {
					return
				}
			}
			if n < len(page) {
				return
			}
			if skip += n; len(page) < 1<<15 {
				page = make([][2]int32, 8*len(page))
			}
		}
	}
}

// Fold returns s as Regex sees it, so that "１３８" is "138".
func Fold(s string) string {
	for i := range len(s) {
		if s[i] >= 0x80 || s[i] == '\x1b' {
			return hostFold(s)
		}
	}
	return s
}
