// Package secrets finds API keys, tokens, private keys and passwords.
package secrets

import (
	"strconv"
	"strings"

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

// Setup takes no config.
func Setup(guard.Value) (guard.Func, error) {
	keys := newFormats()
	shapes, contexts := guard.Regex(keys.pattern()), guard.Regex(introductions)
	guard.Detail("reach", strconv.Itoa(reach))
	return func(req guard.Request) guard.Verdict {
		text := scan.New(req)
		x := search{Text: text}
		for m := range shapes.Find(req) {
			if m.End > x.done {
				keys.within(&x, m)
			}
		}
		x = search{Text: text}
		for m := range contexts.Find(req) {
			if m.End > x.done {
				x.introduced(m)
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
	least := m.End
	m.End = least + len(strings.TrimRightFunc(x.Raw()[least:x.Run(least, set)], func(r rune) bool {
		form := scan.Form(r)
		return form == "" || form == "." || form == ":"
	}))
	x.markRange(m, kind)
}

func (x *search) markRange(m guard.Match, kind string) {
	x.Mark(m, "SECRET", kind)
	x.done = max(x.done, m.End)
}
