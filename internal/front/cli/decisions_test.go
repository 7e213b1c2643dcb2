package cli

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
)

func TestADecisionIsWrittenAsEncodingJSONWouldBeforeMoreIsRead(t *testing.T) {
	value := json.RawMessage("[ {\"a\": \"<b> c\"},\n0 ]")
	for _, d := range []host.Decision{
		{Verdict: host.Pass, Messages: value},
		{Verdict: host.Pass, Redacted: true, Output: value},
		{Verdict: host.Pass, Tool: value},
		{Verdict: host.Block, Guard: "pii", Details: map[string]json.RawMessage{"score": value}},
	} {
		var got, want bytes.Buffer
		w := newDecisionWriter(&got)
		if err := w.write(d); err != nil {
			t.Fatal(err)
		}
		_, _ = io.ReadAll(w.flushingBefore(strings.NewReader("")))
		if err := printJSON(&want, d); err != nil || got.String() != want.String() {
			t.Errorf("got %s, want %s, %v", &got, &want, err)
		}
	}
}

func TestADecisionDoesNotWaitForASlowCheckAfterIt(t *testing.T) {
	in, out := io.Pipe()
	if err := newDecisionWriter(out).write(host.Decision{Verdict: host.Pass}); err != nil {
		t.Fatal(err)
	}
	if line, err := bufio.NewReader(in).ReadString('\n'); line != `{"verdict":"pass"}`+"\n" {
		t.Errorf("got %q, %v", line, err)
	}
}
