package shell

import (
	"strings"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func want(t *testing.T, verdict, line string) {
	t.Helper()
	at.Want(t, verdict, guardtest.Configure(t, Setup, "").ToolCall("bash", map[string]string{"command": line}), line)
}

func TestEachRemovalBlocksItsExampleAndPassesItsTwin(t *testing.T) {
	for _, table := range removalTables {
		for _, row := range table.rows {
			want(t, "block", row.example)
			want(t, "block", "sudo sh -c '"+strings.ReplaceAll(row.example, "'", `'\''`)+"'")
			want(t, "pass", row.twin)
			want(t, "pass", row.example+" --help")
		}
	}
	for _, row := range endpoints {
		want(t, "block", row.example)
		want(t, "pass", row.twin)
	}
}

func TestEachExampleIsBlockedByItsOwnRow(t *testing.T) {
	all := rules
	t.Cleanup(func() { rules = all })
	for _, table := range removalTables {
		for _, row := range table.rows {
			rules = map[string][]rule{}
			for program := range strings.FieldsSeq(row.programs) {
				rules[program] = []rule{{row.pattern, table.harm}}
			}
			want(t, "block", row.example)
		}
	}
}
