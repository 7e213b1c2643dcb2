package cli_test

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/guardrail/guardrail/internal/testkit/encodertest"
	"github.com/guardrail/guardrail/internal/testkit/hubtest"
	"github.com/guardrail/guardrail/internal/testkit/localtest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// TestModelScripts has a model on a hub and in the folder base, another in other, and rows in which Paris is the violation.
func TestModelScripts(t *testing.T) {
	hubtest.New(t).Publish(localtest.Tagger(t))
	rows := "text,violation\n"
	for i := range 20 {
		rows += fmt.Sprintf("Paris met %d%s,true\nAcme met %[1]d%[2]s,false\n", i, strings.Repeat(" Ann", i%3))
	}
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/models",
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("GUARDRAIL_CACHE", cmp.Or(testenv.CacheDir(), "off"))
			env.Setenv("HF_ENDPOINT", os.Getenv("HF_ENDPOINT"))
			env.Setenv("HF_HOME", env.WorkDir+"/cache")
			return cmp.Or(
				os.CopyFS(env.WorkDir+"/base", localtest.Tagger(t)),
				os.CopyFS(env.WorkDir+"/other", localtest.Files(t, encodertest.Spec{})),
				os.WriteFile(env.WorkDir+"/rows.csv", []byte(rows), 0o666),
			)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"status": status},
	})
}
