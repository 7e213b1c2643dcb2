package guards_test

import (
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

const textChain = `
[[input]]
guard = "pii"
action = "redact"
[[input]]
guard = "secrets"
action = "redact"
[[input]]
guard = "keywords"
action = "redact"
config = { words = ["moonquill", "机密"] }
`

var prose = [][2]string{
	{"english", "Please review the plan before our meeting on 14 March, and tell me which of the 3 options keeps us within budget. "},
	{"chinese", "请在三月十四日的会议之前审阅附件中的计划，并告诉我哪一个方案（共3个）能把项目控制在预算之内。"},
	{"findings", "手机：13800138000，mail kim@example.org, password=hunter22, https://example.net/a 机密 "},
}

func TestTextGuardsAnswerAlikeWhateverCameBefore(t *testing.T) {
	h := hosttest.Load(t, textChain+"[[input]]\nguard = 'urls'\naction = 'redact'", nil)
	want := [...]string{prose[0][1], prose[1][1], "手机：[PHONE]，mail [EMAIL], password=[SECRET], [URL] [KEYWORD] "}
	for _, i := range [...]int{2, 0, 2, 1, 1, 2, 2, 0} {
		got, err := h.Input(t.Context(), []host.Message{{Role: "user", Content: prose[i][1]}}, host.RunContext{})
		if err != nil || got[0].Content != want[i] {
			t.Errorf("got %v, %v; want %q", got, err, want[i])
		}
	}
}

// BenchmarkTextChain also reports the cost of a byte in 4 MiB as a multiple of that in 256 KiB.
func BenchmarkTextChain(b *testing.B) {
	h := hosttest.Load(b, textChain, nil)
	for _, p := range prose {
		b.Run(p[0], func(b *testing.B) {
			perKiB := func(size int) func() float64 {
				text := strings.Repeat(p[1], size/len(p[1]))
				messages := []host.Message{{Role: "user", Content: text}}
				return func() float64 {
					start := time.Now()
					if _, err := h.Input(b.Context(), messages, host.RunContext{}); err != nil {
						b.Fatal(err)
					}
					return time.Since(start).Seconds() * 1e6 * 1024 / float64(len(text))
				}
			}
			check, total := perKiB(2<<10), 0.0
			for b.Loop() {
				total += check()
			}
			b.ReportMetric(total/float64(b.N), "µs/KiB")
			b.ReportMetric(perKiB(4<<20)()/perKiB(256<<10)(), "x-linear")
		})
	}
}
