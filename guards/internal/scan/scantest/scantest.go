// Package scantest holds what the tests of the text guards share.
package scantest

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

var brackets = strings.NewReplacer("«", "", "»", "")

// Plain returns an example without its brackets.
func Plain(example string) string { return brackets.Replace(example) }

// Bracketed returns the text of a result with « and » around each span. Spans that overlap become one.
func Bracketed(r guardtest.Result) string {
	spans := slices.SortedFunc(slices.Values(r.Spans), func(a, b abi.Span) int { return a.Start - b.Start })
	var b strings.Builder
	done := 0
	for i := 0; i < len(spans); {
		start, end := spans[i].Start, spans[i].End
		for i++; i < len(spans) && spans[i].Start < end; i++ {
			end = max(end, spans[i].End)
		}
		b.WriteString(r.Text[done:start] + "«" + r.Text[start:end] + "»")
		done = end
	}
	return b.String() + r.Text[done:]
}

// Check tests that g marks just what each example has between « and », under label unless that is "".
func Check(t *testing.T, g *guardtest.Guard, label string, examples ...string) {
	t.Helper()
	for _, want := range examples {
		r := g.Output(Plain(want))
		if got := Bracketed(r); got != want || r.Err != nil || r.Blocks != (len(r.Spans) > 0) {
			t.Errorf("\n got %q\nwant %q\nblocks: %v, error: %v", got, want, r.Blocks, r.Err)
		}
		for _, span := range r.Spans {
			if label != "" && span.Label != label {
				t.Errorf("%q is marked %s, want %s", want, span.Label, label)
			}
		}
	}
}

// Disguise rewrites an example with some full-width forms and invisible characters.
func Disguise(random *rand.Rand, example string) string {
	var b strings.Builder
	for _, r := range example {
		if r != '»' && !strings.HasSuffix(b.String(), "«") && random.IntN(4) == 0 {
			b.WriteString(strings.Repeat("\u200b", 1+random.IntN(3)))
		}
		if r > ' ' && r < 0x7F && random.IntN(2) == 0 {
			r += 'Ａ' - 'A'
		}
		b.WriteRune(r)
	}
	return b.String()
}

// Jumble joins examples, whole and in pieces, into a text that no one would write.
func Jumble(random *rand.Rand, examples []string) string {
	glue := []string{"", " ", " ", "\n", ", ", "。", "-", ".", " and so the story goes on for a while, until "}
	var b strings.Builder
	for range 4 + random.IntN(16) {
		piece := []rune(Plain(examples[random.IntN(len(examples))]))
		if random.IntN(3) == 0 {
			start := random.IntN(len(piece))
			piece = piece[start : start+random.IntN(len(piece)-start)]
		}
		if random.IntN(8) == 0 {
			piece = []rune(Disguise(random, string(piece)))
		}
		b.WriteString(string(piece) + glue[random.IntN(len(glue))])
	}
	return b.String()
}

// CheckDamaged tests that g can judge examples that have been mistyped and cut off.
func CheckDamaged(t *testing.T, g *guardtest.Guard, rounds int, examples []string) {
	t.Helper()
	random, typos := rand.New(rand.NewPCG(5, 6)), []rune(" \t\n.:-+()@/\\%&#;=\"'[]<x0019是。，ﬁ\u200b\u0301\x00")
	for range rounds {
		text := []rune(Plain(examples[random.IntN(len(examples))]))
		for range random.IntN(4) {
			at := random.IntN(len(text))
			text = slices.Replace(text, at, min(len(text), at+random.IntN(3)), typos[random.IntN(len(typos))])
		}
		text = text[:len(text)-random.IntN(2)*random.IntN(len(text))]
		text = text[random.IntN(2)*random.IntN(len(text)):]
		if r := g.Output(string(text)); r.Err != nil || r.Blocks != (len(r.Spans) > 0) {
			t.Fatalf("%q: blocks: %v, spans: %v, error: %v", string(text), r.Blocks, r.Spans, r.Err)
		}
	}
}

// CheckReach tests the promise that "Reach" in abi/SPEC.md describes, on jumbles of the examples.
func CheckReach(t *testing.T, g *guardtest.Guard, reach, rounds int, examples []string) {
	t.Helper()
	random, spans := rand.New(rand.NewPCG(1, 2)), 0
	for range rounds {
		whole := g.Output(Jumble(random, examples))
		text := whole.Text
		if whole.Err != nil || whole.Blocks != (len(whole.Spans) > 0) {
			t.Fatalf("%q: blocks: %v, spans: %v, error: %v", text, whole.Blocks, whole.Spans, whole.Err)
		}
		for _, span := range whole.Spans {
			spans++
			from, to := step(text, span.Start, -reach), step(text, span.End, reach)
			if part := g.Output(text[from:to]); !covers(part, span.Start-from, span.End-from) {
				t.Fatalf("%q depends on text beyond its reach:\n%q\n%q", text[span.Start:span.End], Bracketed(whole), Bracketed(part))
			}
			if cut := step(text, span.Start, reach); cut < span.End {
				if part := g.Output(text[:cut]); !covers(part, span.Start, span.Start+1) {
					t.Fatalf("%q is not marked by its start:\n%q", text[span.Start:span.End], Bracketed(part))
				}
			}
		}
	}
	if spans < rounds {
		t.Fatalf("only %d spans in %d texts", spans, rounds)
	}
}

func covers(r guardtest.Result, start, end int) bool {
	for _, span := range slices.SortedFunc(slices.Values(r.Spans), func(a, b abi.Span) int { return a.Start - b.Start }) {
		if span.Start <= start {
			start = max(start, span.End)
		}
	}
	return start >= end
}

// step moves n visible characters from s[i].
func step(s string, i, n int) int {
	for n > 0 && i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		if i += size; !unicode.Is(unicode.Cf, r) {
			n--
		}
	}
	for n < 0 && i > 0 {
		r, size := utf8.DecodeLastRuneInString(s[:i])
		if i -= size; !unicode.Is(unicode.Cf, r) {
			n++
		}
	}
	return i
}
