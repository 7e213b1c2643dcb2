package models_test

import (
	"math"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/testkit/encodertest"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/hubtest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
)

const (
	classify   = "\n[[input]]\nguard = 'classify'\nconfig.tiers = [{ model = 'm', block_above = 0 }]"
	classifier = "kind = 'classifier', label = 'positive', "
)

var sequence = encodertest.Spec{Head: encodertest.Sequence}

func TestAModelFromTheHubJudgesAndSurvivesAReloadOffline(t *testing.T) {
	hub := hubtest.New(t)
	hub.Publish(localtest.Files(t, sequence))
	h := hosttest.Load(t, "models.m = { "+classifier+"hub = 'acme/tiny' }"+classify, nil)
	before := h.Check(t.Context(), hosttest.Input("Ann met Lee."))
	hub.Requests()
	if err := h.Reload(t.Context()); err != nil || len(hub.Requests()) > 0 {
		t.Errorf("the reload asked the hub, or failed: %v", err)
	}
	after := h.Check(t.Context(), hosttest.Input("Ann met Lee."))
	if !strings.HasPrefix(before.Reason, "positive in message 1 (tier m, score 0.") || after.Reason != before.Reason {
		t.Errorf("%s, and then %s", before.Reason, after.Reason)
	}
	if d := h.Check(t.Context(), hosttest.Input(" \u200b")); d.Verdict != host.Pass {
		t.Errorf("a text without tokens: %s %s", d.Verdict, d.Reason)
	}
}

func TestOnlyTheModelsOfThePickedGuardsAreRead(t *testing.T) {
	files := fstest.MapFS{"p.toml": {Data: []byte("models.m = { " + classifier + "path = 'absent' }" + classify)}}
	for _, picked := range []bool{false, true} {
		loaded, err := chain.Load(t.Context(), files, "p.toml", chain.Options{Only: func(*policy.Guard) bool { return picked }})
		if (err != nil) != picked {
			t.Errorf("picked %t: %v", picked, err)
		}
		if err == nil {
			_ = loaded.Close()
		}
	}
}

func TestTopicsAreMatchedInProcess(t *testing.T) {
	h := hosttest.Load(t, `models.m = { kind = 'embedding', path = 'm', context_tokens = 16 }
		[[input]]
		guard = 'topic'
		config = { model = 'm', threshold = 0.8, deny = [{ name = 'travel', examples = ['Paris'] }] }`, localtest.Under("m", localtest.Tagger(t)))
	long := strings.Repeat("Acme ", 200)
	for text, want := range map[string]host.Verdict{long: host.Pass, long + "\nParis": host.Block} {
		if d := h.Check(t.Context(), hosttest.Input(text)); d.Verdict != want {
			t.Errorf("%s %s, want %s", d.Verdict, d.Reason, want)
		}
	}
}

func TestWhatAModelCannotJudgeIsRefused(t *testing.T) {
	damaged := sequence
	damaged.Edit = func(tensors map[string]safetensors.Tensor) {
		for _, tensor := range tensors {
			for i := range tensor.Values {
				tensor.Values[i] = math.MaxFloat32
			}
		}
	}
	for want, c := range map[string]struct {
		spec       encodertest.Spec
		keys, text string
	}{
		"its weights are damaged":          {damaged, "", "Ann"},
		"exceeds 1 MiB":                    {sequence, "", strings.Repeat("a ", 1<<19+1)},
		"no answer within its timeout of ": {sequence, ", timeout = '1ms'", strings.Repeat("a ", 1<<17)},
	} {
		h := hosttest.Load(t, "models.m = { "+classifier+"path = 'm'"+c.keys+" }"+classify, localtest.Under("m", localtest.Files(t, c.spec)))
		if d := h.Check(t.Context(), hosttest.Input(c.text)); d.Verdict != host.Error || !strings.Contains(d.Reason, want) {
			t.Errorf("%s %s, want %s", d.Verdict, d.Reason, want)
		}
	}
}

func TestAMistakeFailsTheLoadByName(t *testing.T) {
	const here, embedding = classifier + "path = 'm'", "kind = 'embedding', path = 'm'"
	good := localtest.Files(t, sequence)
	weights := string(good["model.safetensors"].Data)
	for _, c := range []struct{ keys, file, content, want string }{
		{here + ", hub = 'a/b'", "", "", `only one of "hub", "path" and "url"`},
		{here + ", revision = 'v1'", "", "", `"revision" applies only with "hub"`},
		{here + ", precision = 'int8'", "", "", `unknown precision "int8"`},
		{here + ", context_tokens = 9000", "", "", "can be at most 160"},
		{here + ", options.a = 1", "", "", `apply only with "url"`},
		{classifier + "path = 'elsewhere'", "", "", "[models.m]: elsewhere: it is not a folder with a model's config.json"},
		{classifier + "hub = './m'", "", "", `for a folder use "path"`},
		{"kind = 'classifier', path = 'm', label = 'postive'", "", "", `did you mean "positive"?`},
		{"kind = 'chat', path = 'm'", "", "", `needs "url"`},
		{"kind = 'entities', url = 'http://localhost'", "", "", `needs "hub" or "path"`},
		{"kind = 'entities', path = 'm'", "", "", "does not label tokens"},
		{here, "model.safetensors", weights[:len(weights)/2], "m: model.safetensors"},
		{here, "vocab.txt", "[UNK]\n[CLS]\n[SEP]" + strings.Repeat("\nx", 200), "its weights know 100 tokens"},
		{here, "guardrail-classifier.json", `{"version":2,"weights":"later"}`, "has version 2"},
		{here, "guardrail-classifier.json", `{"version":1,"base":{"path":"."},"bias":null}`, "or its bias"},
		{embedding, "modules.json", `[{"type":"a.Dense","path":"2_Dense"}]`, `the module "Dense"`},
	} {
		files := localtest.Under("m", good)
		if c.file != "" {
			files["m/"+c.file] = []byte(c.content)
		}
		_, err := hosttest.TryLoad(t, "models.m = { "+c.keys+" }"+classify, files)
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s %s: got %v, want %s", c.keys, c.file, err, c.want)
		}
	}
}
