package entities_test

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
)

func tryLoad(t *testing.T, keys string) (*host.Host, error) {
	const policy = "models.m = { kind = 'entities', path = 'm', context_tokens = 16 }\n" +
		"[[output]]\nguard = 'entities'\ntimeout = '1m'\nconfig.model = 'm'\n"
	return hosttest.TryLoad(t, policy+keys, localtest.Under("m", localtest.Tagger(t)))
}

func TestNamesAreMaskedByType(t *testing.T) {
	const sentence = "Ann Lee met the French in Paris, Acme"
	for keys, cases := range map[string]map[string]string{
		"": {
			sentence:                             "[PERSON] met the French in [LOCATION], [ORGANIZATION]",
			"我是王明。":                              "我是[PERSON]。",
			"Ánn Leeson. Ann Ann\nLee":           "[PERSON]. [PERSON] [PERSON]\n[PERSON]",
			"nobody":                             "nobody",
			strings.Repeat("Ann Lee met ", 1000): strings.Repeat("[PERSON] met ", 1000),
		},
		"config.types = ['PER', 'organisation']": {sentence: "[PERSON] met the French in Paris, [ORGANIZATION]"},
		"config.types = ['misc']":                {sentence: "Ann Lee met the [MISC] in Paris, Acme"},
		"config.allow = ['ACME', 'ann']":         {sentence: "[PERSON] met the French in [LOCATION], Acme"},
	} {
		h, err := tryLoad(t, "action = 'redact'\n"+keys)
		if err != nil {
			t.Fatal(err)
		}
		for text, want := range cases {
			d := h.Check(t.Context(), host.Request{Stage: host.StageOutput, Output: text})
			var got string
			if err := json.Unmarshal(d.Output, &got); err != nil || got != want {
				t.Errorf("%s: got %.200q (%s), want %.200q", keys, got, d.Reason, want)
			}
		}
	}
}

func TestAMaskedNameComesBackInTheAnswer(t *testing.T) {
	h := hosttest.Load(t, `models.m = { kind = 'entities', path = 'm' }
		[[input]]
		guard = 'entities'
		action = 'redact'
		restore = true
		config.model = 'm'`, localtest.Under("m", localtest.Tagger(t)))
	request := hosttest.Input("I met Ann Lee.")
	sent := string(h.Check(t.Context(), request).Messages)
	mask := regexp.MustCompile(`\[PERSON_[0-9a-f]{8}]`).FindString(sent)
	request.Stage, request.Output = host.StageOutput, "Greet "+mask
	if d := h.Check(t.Context(), request); strings.Contains(sent, "Ann") || string(d.Output) != `"Greet Ann Lee"` {
		t.Errorf("sent %s, and got %s %s", sent, d.Output, d.Reason)
	}
}

func TestABlockNamesTheTypeAndNotTheName(t *testing.T) {
	h, err := tryLoad(t, "")
	if err != nil {
		t.Fatal(err)
	}
	if d := h.Check(t.Context(), host.Request{Stage: host.StageOutput, Output: "Ann"}); d.Reason != "person in the output" {
		t.Errorf("%s %s", d.Verdict, d.Reason)
	}
}

func TestATypeThatTheModelLacksFailsTheLoad(t *testing.T) {
	for types, want := range map[string]string{"['persn']": `did you mean "person"?`, "[]": `"types" is empty`} {
		if _, err := tryLoad(t, "config.types = "+types); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
