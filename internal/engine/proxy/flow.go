package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// A flow clears the front of one text while its end is still arriving. Each guard is a filter that reads what the one
// before it has cleared and masked, as in a check. A flow gives no verdict: the whole text is checked when it ends.
type flow struct {
	judge   *Judge
	field   string
	filters []*filter
	// held stops the flow for good. doomed adds that a guard is sure to block.
	held, doomed bool

	// decoded counts the bytes read of the text's JSON. opening is the text while it may yet be JSON itself.
	decoded, openingTried int
	opening               []byte
	opened                bool
	sent                  strings.Builder
}

// A filter is one guard's place in the text.
type filter struct {
	host.GuardInfo
	n    int
	text []byte
	// text[:cleared] has been passed on. The guard runs again when the text has grown to due.
	cleared, due int
}

func (j *Judge) newFlow(field string) *flow {
	f := &flow{judge: j, field: field}
	for n, g := range j.Chains[host.StageOutput] {
		if g.Background || g.Action == policy.Log {
			continue
		}
		for pointer := range g.When {
			// Only the caller's part of the context is known before the reply ends.
			f.held = f.held || !strings.HasPrefix(pointer, "/context/") || strings.HasPrefix(pointer, "/context/usage") ||
				strings.HasPrefix(pointer, "/context/entries")
		}
		if applies, err := j.Policy.Applies(n, f.request("")); err != nil || applies {
			f.held = f.held || err != nil || g.Reach <= 0 || len(g.Grant) > 0
			f.filters = append(f.filters, &filter{GuardInfo: g, n: n})
		}
	}
	f.opened = len(f.filters) == 0
	return f
}

func (f *flow) request(text string) []byte {
	return append(member(f.judge.request(host.StageOutput, f.field, len(text)), "output", quote(text)), '}')
}

var endsInHighSurrogate = regexp.MustCompile(`(^|[^\\])(\\\\)*\\u[dD][89abAB]..$`)

// advance takes the escaped text so far, and returns what is newly cleared.
func (f *flow) advance(ctx context.Context, escaped []byte) string {
	fresh := escaped[f.decoded:]
	if n := len(fresh); n >= 6 && fresh[n-6] == '\\' && endsInHighSurrogate.Match(fresh) {
		fresh = fresh[:n-6]
	}
	if f.held || len(fresh) == 0 {
		return ""
	}
	f.decoded += len(fresh)
	text := f.open(reparse(slices.Concat([]byte(`"`), fresh, []byte(`"`))).Bytes())
	for _, g := range f.filters {
		if g.text = append(g.text, text...); len(text) == 0 || len(g.text) < g.due {
			return ""
		}
		text = f.clear(ctx, g)
	}
	f.sent.Write(text)
	return string(text)
}

// open holds a text for as long as it could be a JSON object or array, in which guards see the escapes decoded.
func (f *flow) open(text []byte) []byte {
	if f.opened {
		return text
	}
	if f.opening = append(f.opening, text...); len(f.opening) < f.openingTried+f.openingTried/4 {
		return nil
	}
	f.openingTried = len(f.opening)
	if start := bytes.TrimSpace(f.opening); len(start) == 0 {
		return nil
	} else if start[0] == '{' || start[0] == '[' {
		d := jsontext.NewDecoder(bytes.NewBuffer(start), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
		if value, err := d.ReadValue(); errors.Is(err, io.ErrUnexpectedEOF) || err == nil && len(value) == len(start) {
			return nil
		}
	}
	f.opened = true
	return f.opening
}

// clear runs a guard over the end of its text, and returns, masked, the part that nothing to come can change.
func (f *flow) clear(ctx context.Context, g *filter) []byte {
	// A finding of the guard's reach in length may depend on as much text again.
	margin := 2 * g.Reach
	limit, from := back(g.text, len(g.text), margin), back(g.text, g.cleared, margin)
	// Waiting for the text to grow by a share of what is read keeps the work linear, however much is held.
	defer func() { g.due = len(g.text) + (len(g.text)-from)/16 }()
	if limit <= g.cleared {
		return nil
	}
	var run host.GuardRun
	for {
		if run = f.try(ctx, g, from); f.held {
			return nil
		}
		// Where the guard started reading can make it find something false, and so miss something real. Then read more.
		straddles := slices.ContainsFunc(run.Spans, func(s host.Span) bool { return s.Start < g.cleared && s.End > g.cleared })
		run.Spans = slices.DeleteFunc(run.Spans, func(s host.Span) bool { return s.Start < g.cleared })
		if !straddles && (len(run.Spans) > 0 || run.Effect == host.EffectPass || run.Effect == host.EffectRedact) {
			break
		}
		if f.held = from == 0; f.held {
			return nil
		}
		from = back(g.text, max(0, 2*from-len(g.text)), 1)
	}

	cut := limit
	slices.SortStableFunc(run.Spans, func(a, b host.Span) int { return cmp.Compare(b.Start, a.Start) })
	for _, s := range run.Spans {
		if s.Start < cut && s.End > cut {
			cut = s.Start
		}
	}
	for !utf8.RuneStart(g.text[cut]) {
		cut--
	}
	var settled []host.Span
	for _, s := range run.Spans {
		if s.Start < cut && run.Effect != host.EffectPass {
			settled = append(settled, host.Span{Start: s.Start, End: min(s.End, cut), Label: s.Label})
		}
	}
	if len(settled) > 0 && run.Effect != host.EffectRedact {
		f.held, f.doomed = true, run.Effect == host.EffectBlock
		return nil
	}
	// A mask depends on a few bytes to either side.
	from = max(0, g.cleared-8)
	for i := range settled {
		settled[i].Start -= from
		settled[i].End -= from
	}
	text := document.MaskText(string(g.text[from:min(len(g.text), cut+8)]), g.cleared-from, cut-from, settled, (&policy.Guard{Mask: g.Mask}).MaskFor)
	g.cleared = cut
	return []byte(text)
}

// try runs a guard over text[from:], and returns its spans as ranges of the whole text.
func (f *flow) try(ctx context.Context, g *filter, from int) host.GuardRun {
	window := string(g.text[from:])
	if from > 0 {
		// The middle of a text must not be taken for JSON.
		window, from = "."+window, from-1
	}
	run := f.judge.Policy.Try(ctx, g.n, f.request(window))
	f.held = run.Verdict == host.Error || run.Effect == host.EffectError || run.Text() != window
	for i := range run.Spans {
		run.Spans[i].Start += from
		run.Spans[i].End += from
	}
	return run
}

// back returns where the nth visible character before end starts, or 0.
func back(text []byte, end, n int) int {
	for n > 0 && end > 0 {
		r, size := utf8.DecodeLastRune(text[:end])
		if end -= size; isVisible(r, text[end:end+size]) {
			n--
		}
	}
	return end
}

// isVisible is false for whatever can pad a finding without a guard seeing more text.
func isVisible(r rune, encoded []byte) bool {
	switch {
	case r < utf8.RuneSelf:
		return r > ' ' && r != 0x7f
	case unicode.Is(unicode.Han, r):
		return true
	}
	return unicode.IsGraphic(r) && !unicode.IsMark(r) && norm.NFKC.Properties(encoded).BoundaryBefore() &&
		strings.TrimSpace(match.Fold(string(encoded))) != ""
}
