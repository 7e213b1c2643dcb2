package e2e_test

import (
	"os/exec"
	"strings"
	"testing"
)

func TestTheEngineStandsOnNothingAboveIt(t *testing.T) {
	cmd := exec.Command("go", "list", "-deps", "./internal/engine/...")
	cmd.Dir = root
	out, err := cmd.Output()
	if err != nil || !strings.Contains(string(out), "/internal/engine/chain") {
		t.Fatalf("%v: %s", err, out)
	}
	for dep := range strings.FieldsSeq(string(out)) {
		if strings.Contains(dep, "guardrail/host") || strings.Contains(dep, "guardrail/internal/front") {
			t.Errorf("the engine links %s", dep)
		}
	}
}
