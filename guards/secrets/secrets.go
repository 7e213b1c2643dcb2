// Package secrets finds API keys, tokens, private keys and passwords.
package secrets

import (
	"strconv"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	// reach covers the start of a private key: its first line, any headers, and some of its body.
	reach = 128
	// sample is how much of a value is judged. The rest is masked unread.
	sample = 80
)

// A search is one pass over one request's text.
type search struct {
	*scan.Text
	// s is the folded text around the current match.
	s string
	// done is where, in the text, the pass's last secret ended.
	done int
}

// A pass judges the places that the host finds for it.
type pass struct {
	places guard.Pattern
	judge  func(*search, guard.Match)
}

// Setup takes no config.
func Setup(guard.Value) (guard.Func, error) {
	guard.Detail("needs_match", "true")
	keys := newFormats()
	passes := []pass{
		{guard.Regex(keys.pattern()), keys.within},
		{guard.Regex(introductions), (*search).introduced},
	}
	guard.Detail("reach", strconv.Itoa(reach))
	guard.PerEntry()
	return func(req guard.Request) guard.Verdict {
		text := scan.New(req)
		for _, p := range passes {
			x := search{Text: text}
			for m := range p.places.Find(req) {
				if m.End > x.done {
					p.judge(&x, m)
				}
			}
		}
		return text.Verdict()
	}, nil
}

func (x *search) around(m guard.Match) (start, end int) {
	x.s, start, end = x.Around(m, reach)
	return start, end
}

// run returns up to a sample of the characters of a set at s[i].
func (x *search) run(i int, set *scan.Set) string {
	return x.s[i:set.Skip(x.s[:min(len(x.s), i+sample)], i)]
}

// mark reports s[start:end].
func (x *search) mark(start, end int, kind string) { x.markRange(x.Range(start, end), kind) }

// markRun reports s[start:end] and the characters of a set that follow it, without any closing punctuation.
func (x *search) markRun(start, end int, set *scan.Set, kind string) {
	m := x.Range(start, end)
	for c, next := x.Next(m.End); set[c]; c, next = x.Next(next) {
		if c != '.' && c != ':' {
			m.End = next
		}
	}
	x.markRange(m, kind)
}

func (x *search) markRange(m guard.Match, kind string) {
	x.Mark(m, "SECRET", kind)
	x.done = max(x.done, m.End)
}
