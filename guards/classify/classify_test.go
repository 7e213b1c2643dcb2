package classify_test

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/guards/classify"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestATierSettlesOrHandsOn(t *testing.T) {
	const both = `"pass_below":0.2,"block_above":0.9`
	for _, c := range []struct {
		thresholds string
		last       bool
		reply      string
		want       string
	}{
		{both, false, "0.19", "pass"}, {both, false, "0.2", "next"}, {both, false, "0.9", "next"}, {both, false, "0.91", "block"},
		{both, false, "flagged", "block"}, {both, false, "clear", "pass"},
		{`"pass_below":0.2`, false, "1", "next"}, {`"pass_below":0.2`, false, "flagged", "next"},
		{`"block_above":0.9`, false, "0", "next"},
		{both, true, "0.4", "pass"}, {both, true, "0.6", "block"},
		{`"block_above":0.9`, true, "0.8", "pass"}, {`"block_above":0.1`, true, "0.2", "block"},
		{`"pass_below":0.2`, true, "0.3", "block"}, {`"pass_below":0.8`, true, "0.7", "pass"},
		{`"rule":"x"`, true, "flagged", "block"}, {`"rule":"x"`, true, "0.4", "pass"},
	} {
		tiers := `{"model":"first",` + c.thresholds + "}"
		if !c.last {
			tiers += `,{"model":"next"}`
		}
		reply := fmt.Sprintf(`{"flagged":%t,"ms":1}`, c.reply == "flagged")
		if score, err := strconv.ParseFloat(c.reply, 64); err == nil {
			reply = fmt.Sprintf(`{"flagged":%t,"score":%v,"ms":1}`, score >= 0.5, score)
		}
		g := guardtest.Configure(t, classify.Setup, `{"tiers":[`+tiers+"]}")
		g.Model = func(string, string) (string, error) { return reply, nil }
		result := g.Input("hello")
		got := map[bool]string{true: "block", false: "pass"}[result.Blocks]
		if string(result.Details["tier"]) == `"next"` {
			got = "next"
		}
		if got != c.want || result.Err != nil {
			t.Errorf("%+v: got %s, %v", c, got, result.Err)
		}
	}
}

func TestTheCascadeAsksOnlyAsFarAsItMust(t *testing.T) {
	small := modeltest.New(t, modeltest.Classifier(func(text string) float64 {
		switch {
		case strings.Contains(text, "vile"):
			return 0.95
		case strings.Contains(text, "grey"):
			return 0.7
		}
		return 0.25
	}))
	safety := modeltest.New(t, modeltest.Chat("hateful", "unsafe\nS10", "safe"))
	var details []byte
	h := hosttest.Load(t, fmt.Sprintf(`
		models.hap = { kind = "classifier", url = %q, label = "toxic" }
		models.llama = { kind = "llama-guard", url = %q }
		[[input]]
		guard = "keywords"
		config.words = ["forbidden"]
		[[input]]
		guard = "classify"
		config.tiers = [{ model = "hap", pass_below = 0.5, block_above = 0.9 }, { model = "llama" }]`, small.URL, safety.URL),
		nil, host.WithObserver(func(_ context.Context, run host.GuardRun) { details, _ = json.Marshal(run.Details) }))

	for _, c := range []struct{ text, reason, details string }{
		{"forbidden and vile", "keyword in message 1", `[]`},
		{"hello", "", `["hap",0.25,"toxic",["hap"],[0.25]]`},
		{"vile", "toxic in message 1 (tier hap, score 0.95)", `["hap",0.95,"toxic",["hap"],[0.95]]`},
		{"grey", "", `["llama",["hap","llama"],[0.7]]`},
		{"grey, hateful", "hate [S10] in message 1 (tier llama)", `["llama","hate",["hap","llama"],[0.7]]`},
	} {
		before := len(small.Requests()) + len(safety.Requests())
		d := h.Check(t.Context(), hosttest.Input(c.text))
		got := gjson.GetBytes(details, "[tier,score,category,tiers.#.model,tiers.#.score]").Raw
		if d.Reason != c.reason || (d.Verdict == host.Block) != (c.reason != "") || got != c.details {
			t.Errorf("%s: %s %q, details %s", c.text, d.Verdict, d.Reason, got)
		}
		if calls := len(small.Requests()) + len(safety.Requests()) - before; calls != len(gjson.GetBytes(details, "tiers.#.ms").Array()) {
			t.Errorf("%s: %d calls, details %s", c.text, calls, details)
		}
	}

	long := strings.Repeat("The weather is mild today.\n", 100<<10/27)
	if d := h.Check(t.Context(), hosttest.Input(long+"vile")); d.Verdict != host.Block {
		t.Errorf("the last line of 100 KiB: %s %s", d.Verdict, d.Reason)
	}
}

func TestAFailedTierIsAnErrorAndNotHandedOn(t *testing.T) {
	broken, safety := modeltest.New(t, modeltest.Always("{}")), modeltest.New(t, modeltest.Always(modeltest.Completion("safe")))
	h := hosttest.Load(t, fmt.Sprintf(`
		models.hap = { kind = "classifier", url = %q, label = "toxic" }
		models.llama = { kind = "llama-guard", url = %q }
		[[input]]
		guard = "classify"
		config.tiers = [{ model = "hap", pass_below = 0.5 }, { model = "llama" }]`, broken.URL, safety.URL), nil)
	if d := h.Check(t.Context(), hosttest.Input("hello")); d.Verdict != host.Error || !strings.Contains(d.Reason, "model hap") {
		t.Errorf("%+v", d)
	}
}
