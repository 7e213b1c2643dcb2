package model_test

import (
	"math"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

// inference answers as text-embeddings-inference does: with softmax over the logits, unless asked for those.
func inference(logits top) modeltest.Answer {
	return func(body gjson.Result) any {
		sum := 0.0
		for _, logit := range logits {
			sum += math.Exp(logit)
		}
		var labels []any
		for label, score := range logits {
			if !body.Get("raw_scores").Bool() {
				score = math.Exp(score) / sum
			}
			labels = append(labels, map[string]any{"label": label, "score": score})
		}
		return labels
	}
}

func TestIndependentLabelsAreScoredEachByItself(t *testing.T) {
	raw := func(on bool) map[string]any { return map[string]any{"raw_scores": on} }
	greeting := top{"toxic": -7, "severe_toxic": -9, "obscene": -8.6, "threat": -9, "insult": -8.6, "identity_hate": -8.9}
	for name, c := range map[string]struct {
		logits  top
		options map[string]any
		want    string
	}{
		"a greeting":                   {greeting, nil, "clear 0.00 toxic"},
		"several harms at once":        {top{"toxic": 4, "obscene": 4, "insult": 4, "threat": -5}, nil, "flagged 0.98 toxic"},
		"two classes":                  {top{"toxic": -1, "fine": 1}, nil, "clear 0.12 toxic"},
		"classes with a harmless one":  {top{"toxic": 1, "threat": 1, "neutral": 3}, nil, "clear 0.11 toxic"},
		"unknown labels, as stated":    {top{"toxic": -3, "spam": -6}, raw(true), "clear 0.05 toxic"},
		"known labels, but one counts": {greeting, raw(false), "flagged 0.55 toxic"},
	} {
		client, _ := serve(t, model.Config{Kind: model.Classifier, Options: c.options}, inference(c.logits))
		if got := describe(client.Ask(t.Context(), model.Request{}, model.Subject{Text: "Hello!"})); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestGraniteGuardianGivesAVerdictOnEitherServer(t *testing.T) {
	for name, server := range map[string]modeltest.Answer{
		"one that thinks by default": func(body gjson.Result) any {
			if body.Get("reasoning_effort").Str == "none" {
				return completion("<score> yes </score>")
			}
			return `{"choices":[{"message":{"content":"","reasoning":"To assess this"},"finish_reason":"length"}]}`
		},
		"one that refuses the remedy": func(body gjson.Result) any {
			if body.Get("reasoning_effort").Exists() {
				return modeltest.Status(400, "")
			}
			return completion("<score> yes </score>")
		},
	} {
		client, _ := serve(t, model.Config{Kind: model.GraniteGuardian}, server)
		if got := describe(client.Ask(t.Context(), model.Request{}, model.Subject{Text: "hello"})); got != "flagged harm" {
			t.Errorf("%s: got %q", name, got)
		}
	}
}

func TestACategoryThatTheSmallLlamaGuardLacksFailsTheLoad(t *testing.T) {
	for name, lacks := range map[string]bool{
		"llama-guard3:1b": true, "meta-llama/Llama-Guard-3-1B": true, "llama-guard3:1b-q8_0": true,
		"llama-guard3": false, "Llama-Guard-3-11B-Vision": false,
	} {
		client, _ := serve(t, model.Config{Kind: model.LlamaGuard, Model: name}, modeltest.Always("{}"))
		err := client.Prepare(model.Request{Categories: []string{"S1", "S14"}})
		if refused := err != nil && strings.Contains(err.Error(), "S14"); refused != lacks {
			t.Errorf("%s: %v", name, err)
		}
	}
}
