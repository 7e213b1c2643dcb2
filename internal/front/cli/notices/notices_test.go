package notices_test

import (
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/front/cli/notices"
	"github.com/guardrail/guardrail/internal/front/cli/notices/collect"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// Only this platform's modules are sure to be at hand without a network.
func TestEveryNoticeOfWhatTheCommandEmbedsIsShipped(t *testing.T) {
	const remedy = "run go generate ./internal/front/cli/notices"
	root, wanted := testenv.Root(t), collect.Notices{}
	err := errors.Join(wanted.Add(root, collect.Command(runtime.GOOS, runtime.GOARCH)), wanted.Add(root, collect.Guests))
	if err != nil || !strings.Contains(wanted.String(), "== go.starlark.net ==") {
		t.Fatalf("found %d notices: %v", len(wanted), err)
	}
	for text, modules := range wanted {
		for _, module := range modules {
			if !strings.Contains(notices.Text, "== "+module+" ==") || !strings.Contains(notices.Text, strings.TrimSpace(text)) {
				t.Errorf("a notice of %s is missing; %s", module, remedy)
			}
		}
	}
	for _, name := range collect.Written {
		written, err := os.ReadFile(filepath.Join(root, name))
		if err != nil || !strings.Contains(notices.Text, strings.TrimSpace(string(written))) {
			t.Errorf("%s is missing (%v); %s", name, err, remedy)
		}
	}
}
