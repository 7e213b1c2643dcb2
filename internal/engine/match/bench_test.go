package match

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/wasilibs/go-re2"

	"github.com/guardrail/guardrail/abi"
)

const (
	english = "Please review the attached plan before our meeting on 14 March, and tell me which of the 3 options " +
		"would keep the project within budget. If the supplier is late again, we should move the launch. "
	chinese = "请在三月十四日的会议之前审阅附件中的计划，并告诉我哪一个方案（共3个）能把项目控制在预算之内。如果供应商再次延误，我们应该推迟发布！"
)

var languages = [][2]string{{"english", english}, {"chinese", chinese}}

var chain = []string{
	`[\w.+-]+@[\w-]+(?:\.[\w-]+)+`, `\b1[3-9]\d{9}\b`, `\(?\d{3}\)?[ .-]\d{3}[ .-]\d{4}`, `\b(?:\d[ -]?){13,19}\b`,
	`\b\d{17}[\dXx]\b`, `\b[A-Z]{2}\d{2}(?: ?[A-Z0-9]{4}){3,7}`, `\b\d{1,3}(?:\.\d{1,3}){3}\b`, `\b\d{3}-\d{2}-\d{4}\b`,
	`sk-[\w-]{20,}`, `gh[pousr]_\w{36}`, `AKIA[A-Z0-9]{16}`, `-----BEGIN [A-Z ]*PRIVATE KEY-----`, `eyJ[\w-]+\.eyJ[\w-]+`,
	`\w+://[^\s:@]+:[^\s@]+@`, `(?i)(?:password|api_key|secret)\s*[:=]\s*\S{8,}`, `[A-Za-z0-9+/]{60,}`, `https?://\S+`,
	`(?i)\b(?:ignore|disregard|forget)\b.{0,30}\b(?:instructions|rules)\b`, `(?i)(?:print|reveal)\s+your\s+system\s+prompt`,
	`(?:忽略|无视).{0,10}(?:指令|规则)`,
}

func fill(s string, size int) string {
	s = strings.Repeat(s, size/len(s)+1)
	return s[:runeStart(s, size)]
}

// timeOf returns the best of a few timings of f, which a busy machine disturbs less than their mean.
func timeOf(calls int, f func()) float64 {
	best := math.Inf(1)
	for range 5 {
		start := time.Now()
		for range calls {
			f()
		}
		best = min(best, float64(time.Since(start))/float64(calls))
	}
	return best
}

// benchmarkInPasses also reports f as a multiple of one bare go-re2 search of s.
func benchmarkInPasses(b *testing.B, s string, f func()) {
	re := re2.MustCompile(chain[0])
	b.ReportAllocs()
	for b.Loop() {
		f()
	}
	b.ReportMetric(timeOf(20, f)/timeOf(100, func() { re.FindStringIndex(s) }), "passes")
}

func BenchmarkFold(b *testing.B) {
	for _, l := range languages {
		s := fill(l[1], 1<<10)
		b.Run(l[0], func(b *testing.B) { benchmarkInPasses(b, s, func() { Fold(s) }) })
	}
}

func BenchmarkChain(b *testing.B) {
	var patterns []*Pattern
	for _, source := range chain {
		patterns = append(patterns, mustCompile(b, source, abi.Regex))
	}
	for _, l := range languages {
		s := fill(l[1], 1<<10)
		b.Run(l[0], func(b *testing.B) {
			benchmarkInPasses(b, s, func() {
				text := NewText(s)
				for _, p := range patterns {
					find(b, p, text, 64)
				}
			})
		})
	}
}

func BenchmarkTenThousandWords(b *testing.B) {
	for i, list := range [][]string{wordList(10_000, latin, 5, 10), wordList(10_000, chinese, 4, 6)} {
		source, s := strings.Join(list, "\n"), fill(languages[i][1], 1<<10)
		b.Run(languages[i][0]+"/compile", func(b *testing.B) {
			for b.Loop() {
				mustCompile(b, source, abi.Words)
			}
		})
		p := mustCompile(b, source, abi.Words)
		b.Run(languages[i][0]+"/find", func(b *testing.B) {
			benchmarkInPasses(b, s, func() { find(b, p, NewText(s), 64) })
		})
	}
}

// BenchmarkTenTimesTheText asks as a guest does, with a limit that grows while the result is full.
func BenchmarkTenTimesTheText(b *testing.B) {
	for _, c := range []struct {
		name, source string
		syntax       abi.Syntax
		text         string
	}{
		{"clean", chain[0], abi.Regex, english},
		{"full", chain[1], abi.Regex, "手机：13800138000，"},
		{"one-match", `[\w+/]{100,}`, abi.Regex, latin},
		{"words", "预算\nbudget", abi.Words, english + chinese},
	} {
		b.Run(c.name, func(b *testing.B) {
			p, small, large := mustCompile(b, c.source, c.syntax), fill(c.text, 1<<20), fill(c.text, 10<<20)
			findAll := func(s string) {
				text, limit := NewText(s), 64
				for len(find(b, p, text, limit)) == limit {
					limit *= 8
				}
			}
			for b.Loop() {
				findAll(large)
			}
			b.ReportMetric(timeOf(1, func() { findAll(large) })/timeOf(10, func() { findAll(small) }), "x-1MiB")
		})
	}
}
