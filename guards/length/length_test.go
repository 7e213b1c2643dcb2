package length

import (
	"testing"

	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestTheLimitCountsCharactersNotBytes(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"max_chars": 3}`)
	for text, want := range map[string]string{
		"":     "",
		"abc":  "",
		"你好🎉":  "",
		"abcd": "4 characters, over the limit of 3",
		"你好你好": "4 characters, over the limit of 3",
	} {
		if got := g.Input(text); got.Reason != want || got.Blocks != (want != "") {
			t.Errorf("%q: reason %q, want %q", text, got.Reason, want)
		}
	}
}
