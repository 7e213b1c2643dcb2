package cascade_test

import (
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

func read(t *testing.T, name string) string {
	t.Helper()
	text, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func TestEachLayerSeesOnlyWhatTheOneBeforeLeft(t *testing.T) {
	small := modeltest.New(t, modeltest.Classifier(func(text string) float64 {
		return map[string]float64{"blatant": 0.99, "subtle": 0.3, "borderline": 0.3, "snide": 0.3}[text]
	}))
	safety := modeltest.New(t, func(body gjson.Result) any {
		if body.Get("messages.0.content").String() == "subtle" {
			return modeltest.Completion("unsafe\nS10")
		}
		return modeltest.Completion("safe", modeltest.Token{Text: "safe", Top: map[string]float64{"safe": 0.6, "unsafe": 0.4}})
	})
	judge := modeltest.New(t, modeltest.Judge("snide"))
	h := hosttest.Load(t, strings.NewReplacer(
		`hub = "unitary/toxic-bert"`, `url = "`+small.URL+`"`,
		"http://127.0.0.1:11434", safety.URL, "http://127.0.0.1:8092", judge.URL,
	).Replace(read(t, "guardrail.toml")), nil)

	for _, c := range []struct {
		text   string
		want   host.Verdict
		models int
	}{
		{"go die", host.Block, 0},
		{"hello", host.Pass, 1}, {"blatant", host.Block, 1},
		{"subtle", host.Block, 2},
		{"borderline", host.Pass, 3}, {"snide", host.Block, 3},
	} {
		d := h.Check(t.Context(), hosttest.Input(c.text))
		if d.Verdict != c.want {
			t.Errorf("%s: %s %s", c.text, d.Verdict, d.Reason)
		}
		for i, server := range []*modeltest.Server{small, safety, judge} {
			asked := slices.ContainsFunc(server.Requests(), func(r modeltest.Request) bool { return strings.Contains(r.Body.Raw, c.text) })
			if asked != (i < c.models) {
				t.Errorf("%s: model %d asked = %t", c.text, i+1, asked)
			}
		}
	}
}

func TestTheMeasuredPolicyHasTheExamplesRules(t *testing.T) {
	localtest.StandIn(t)
	measured := read(t, "measured.toml")
	hosttest.Load(t, measured, nil)
	rules := regexp.MustCompile(`config.words = .*`).FindString(read(t, "guardrail.toml"))
	if rules == "" || !strings.Contains(measured, rules) {
		t.Errorf("measured.toml lacks %s", rules)
	}
}
