package chain_test

import (
	"context"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// blocksAll breaks its promise, which shows whether it was called.
const blocksAll = `
detail("needs_match", True)
digits, animals = regex("[0-9]+"), words(["cat"])
def check(subject, ctx):
    return "called"
`

func TestAGuardThatNeedsAMatchIsCalledOnlyForOne(t *testing.T) {
	h := hosttest.Load(t, "[[input]]\nguard = './all.star'", hosttest.Files{"all.star": []byte(blocksAll)})
	for text, want := range map[string]host.Verdict{
		"a catalogue":                 host.Pass,
		"a Cat":                       host.Block,
		"房间１":                         host.Block,
		strings.Repeat("long ", 9000): host.Block,
	} {
		if d := h.Check(t.Context(), hosttest.Input(text)); d.Verdict != want {
			t.Errorf("%.20q: got %s %s, want %s", text, d.Verdict, d.Reason, want)
		}
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if d := h.Check(cancelled, hosttest.Input("a catalogue")); d.Verdict != host.Error {
		t.Errorf("cancelled: got %s", d.Verdict)
	}
}

func TestARequiredPatternIsMissedEvenWhereNothingMatches(t *testing.T) {
	h := hosttest.Load(t, "[[input]]\nguard = 'regex'\nconfig = { deny = ['cat'], require = ['please'] }", nil)
	if d := h.Check(t.Context(), hosttest.Input("now")); d.Verdict != host.Block {
		t.Errorf("got %s", d.Verdict)
	}
}
