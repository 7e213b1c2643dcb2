package clients_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/front/eval"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

// The candidate is the live policy and one more rule, so any other difference would be a false one.
func TestAShadowAndACaptureOfAConversationFindTheSameChanges(t *testing.T) {
	live := defaultPolicy(t)
	candidate := live + "\n[[tool_call]]\nguard = 'keywords'\naction = 'ask'\nconfig.words = ['email']\n"
	older, newer := hosttest.Load(t, live, nil), hosttest.Load(t, candidate, nil)
	for format, begin := range sessions {
		for _, c := range []struct {
			language string
			stream   bool
		}{{"English", false}, {"English", true}, {"Chinese", true}} {
			t.Run(fmt.Sprint(format, c), func(t *testing.T) {
				shop := shops[c.language]
				folder := t.TempDir()
				capture, shadow := filepath.Join(folder, "capture.jsonl"), filepath.Join(folder, "candidate.toml")
				if err := os.WriteFile(shadow, []byte(candidate), 0o600); err != nil {
					t.Fatal(err)
				}
				model := shop.model()
				server := servertest.Start(t, live+fmt.Sprintf("\n[server]\ncapture = %q\nshadow = %q\n", capture, shadow), model.ServeHTTP)
				s := begin(setup{url: server.URL, client: http.DefaultClient, system: shop.System, stream: c.stream})
				looked := shop.visit(t, s, model)

				rows, report := settled(t, server, capture, shop.Thanks)
				if strings.Contains(rows, looked[0]) {
					t.Errorf("the capture holds %s", looked[0])
				}
				var shadowed, replayed []string
				for _, d := range slices.Backward(report.Get("differences").Array()) {
					shadowed = append(shadowed, d.Get("id").Str+" "+d.Get("stage").Str+" "+d.Get("new.verdict").Str)
				}
				all := dataset.Read(capture, strings.NewReader(rows), dataset.Options{IgnoreLabels: true})
				comparison := eval.Compare(t.Context(), newer, older, all, eval.Options{})
				for _, c := range comparison.Changed {
					replayed = append(replayed, fmt.Sprint(c.ID, " ", c.Stage, " ", c.New.Verdict))
				}
				if len(replayed) != len(looked) || !slices.Equal(shadowed, replayed) || !comparison.Sound() {
					t.Errorf("after %d calls the shadow has %s\nand eval says %s", len(looked), report, comparison.Document().Text(0))
				}
			})
		}
	}
}

// settled waits until the capture has the answer to the last message, and the shadow has compared as many checks.
func settled(t *testing.T, s *servertest.Server, capture, last string) (rows string, report gjson.Result) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		file, _ := os.ReadFile(capture)
		rows, report = string(file), gjson.Parse(s.Do("GET /v1/shadow", "").Body)
		answered := slices.ContainsFunc(strings.Split(rows, "\n"), func(row string) bool {
			return gjson.Get(row, "stage").Str == "output" && strings.Contains(gjson.Get(row, "messages").Raw, last)
		})
		compared := report.Get("counts.same").Int() + report.Get("counts.different").Int()
		if answered && compared == int64(strings.Count(rows, "\n")) {
			return rows, report
		}
	}
	t.Fatalf("waited in vain: %s\n%s\n%s", report, rows, s.Log.String())
	return rows, report
}
