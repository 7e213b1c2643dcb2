package match

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
)

func TestASieveChangesNoMatch(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		patterns := []*Pattern{mustCompile(rt, "7-", abi.Regex), mustCompile(rt, `\bＡ`, abi.Exact), mustCompile(rt, "abc", abi.Words)}
		for range 3 {
			source, _ := drawExpr(rt, 3)
			patterns = append(patterns, mustCompile(rt, source, rapid.SampledFrom([]abi.Syntax{abi.Regex, abi.Exact}).Draw(rt, "syntax")))
		}
		sieve := NewSieve(patterns)
		sieve.compile()
		union := (*sieve.compiled.Load()).(*regex)
		for range 8 {
			s := strings.Repeat("_ ", rapid.IntRange(0, 8).Draw(rt, "lead")) +
				drawText(rt, "_", "_ _", "a", "b", "abc", "A", "Ａ", "\u200b", "好", "é", "🎉", " ", "\n", "1", "7", "-")
			union.window = rapid.SampledFrom([]int{4, 5, 9, maxWindow}).Draw(rt, "window")
			text := NewText(s)
			for i, p := range patterns {
				got, err := p.Find(t.Context(), text, sieve, math.MaxInt, time.Time{})
				if want := find(rt, p, NewText(s), math.MaxInt); err != nil || !slices.Equal(got, want) {
					rt.Fatalf("pattern %d in %q: got %v, %v; want %v", i, s, got, err, want)
				}
			}
		}
	})
}

func TestASieveSparesItsMembersACleanText(t *testing.T) {
	patterns := []*Pattern{mustCompile(t, `\d{5}`, abi.Regex), mustCompile(t, `\w@\w`, abi.Exact)}
	sieve := NewSieve(patterns)
	sieve.compile()
	text := NewText("@ops shipped 1234 orders")
	for i, p := range patterns {
		if _, err := p.Find(t.Context(), text, sieve, 1, time.Time{}); err != nil || text.searches != nil {
			t.Errorf("pattern %d searched by itself: %v", i, err)
		}
	}
}
