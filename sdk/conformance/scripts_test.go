package main

import (
	"os"
	"testing"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// The interpreters run here as any other module does, which shows that they need nothing but the ABI.
func TestTheInterpretersConform(t *testing.T) {
	t.Parallel()
	for file, interpreter := range map[string][]byte{"probe.star": guards.Starlark, "probe.js": guards.JavaScript} {
		t.Run(file, func(t *testing.T) {
			t.Parallel()
			source, err := os.ReadFile("testdata/" + file)
			if err != nil {
				t.Fatal(err)
			}
			conformWith(t, interpreter, func(config []byte) []byte {
				return jsondoc.Object{}.Text("file", file).Text("source", string(source)).Add("config", config).JSON()
			})
		})
	}
}
