//go:build linux && amd64

package kernel

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func TestNEONAgreesUnderEmulation(t *testing.T) {
	qemu := testenv.Need(t, "qemu-aarch64")
	const tests = "AgreesWithPlainGo|Overflow|TooShort|ArmUsesNEON|TransformersGave///NEON"
	cmd := exec.CommandContext(t.Context(), "go", "test", "-v", "-exec", qemu, "-run", tests, ".", "..")
	cmd.Env = append(os.Environ(), "GOARCH=arm64", "CGO_ENABLED=0")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	for _, name := range []string{"TestMultiplyAgreesWithPlainGo/NEON", "TestEveryKernelSetGivesWhatTransformersGave/bert/160/NEON"} {
		if !strings.Contains(string(output), "--- PASS: "+name) {
			t.Errorf("%s did not run", name)
		}
	}
}
