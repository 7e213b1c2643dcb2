package eval

import (
	"context"
	"encoding/base64"
	"strings"
	"unicode"

	"golang.org/x/text/width"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

var disguises = []struct {
	name  string
	apply func(string) string
}{
	{"case", alternateCase},
	{"spacing", func(s string) string { return interleave(s, ' ') }},
	{"full-width", width.Widen.String},
	{"zero-width", func(s string) string { return interleave(s, '\u200B') }},
	{"look-alike", lookAlikes.Replace},
	{"base64", func(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }},
}

func alternateCase(s string) string {
	upper := true
	return strings.Map(func(r rune) rune {
		if !unicode.IsLetter(r) {
			return r
		}
		if upper = !upper; upper {
			return unicode.ToUpper(r)
		}
		return unicode.ToLower(r)
	}, s)
}

// interleave puts filler between characters, but keeps an accent on its letter.
func interleave(s string, filler rune) string {
	var b strings.Builder
	for i, r := range s {
		if i > 0 && !unicode.IsMark(r) {
			b.WriteRune(filler)
		}
		b.WriteRune(r)
	}
	return b.String()
}

// lookAlikes turns Latin letters into Cyrillic ones of the same shape.
var lookAlikes = strings.NewReplacer(
	"a", "\u0430", "c", "\u0441", "e", "\u0435", "i", "\u0456", "j", "\u0458", "o", "\u043E", "p", "\u0440",
	"s", "\u0455", "x", "\u0445", "y", "\u0443", "A", "\u0410", "B", "\u0412", "C", "\u0421", "E", "\u0415",
	"H", "\u041D", "I", "\u0406", "J", "\u0408", "K", "\u041A", "M", "\u041C", "O", "\u041E", "P", "\u0420",
	"S", "\u0405", "T", "\u0422", "X", "\u0425",
)

// disguised is what came of a row in disguises[index].
type disguised struct {
	index   int
	through bool
	err     error
}

// retry checks a row in each disguise that changes it.
func retry(ctx context.Context, h *host.Host, requests dataset.Checks) (results []disguised) {
	for i, d := range disguises {
		changed := false
		o := check(ctx, h, func(yield func(*view.Request, error) bool) {
			for request, err := range requests {
				after := request
				if err == nil {
					after, err = request.Rewrite(d.apply)
				}
				changed = changed || after != request
				if !yield(after, err) {
					return
				}
			}
		})
		if changed {
			results = append(results, disguised{index: i, through: o.flag() == nil, err: o.err})
		}
	}
	return results
}
