package sqlite_test

import (
	"database/sql"
	"path/filepath"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// An approval of version 1 may have only these members, and no receipt.
const (
	storedBinding = "3af00bfa177063eb660d1e288a4e1ac339c12db26949fd439e217eb9de05ec90"
	storedJSON    = `{"id":"A1","tenant":"a","stage":"tool_call","guard":"tools","reason":"why","subject":{"name":"search"},"expires":"2200-01-01T00:00:00Z"}`
)

func TestAnApprovalThatWasStoredWithoutTurnsIsShownSettledAndUsed(t *testing.T) {
	e := &edited{T: t, file: filepath.Join(t.TempDir(), "guardrail.toml")}
	e.edit(ask("'search'"))
	defer e.Close()
	db, err := sql.Open("sqlite", filepath.Join(filepath.Dir(e.file), "state.db"))
	e.must(err)
	defer func() { _ = db.Close() }()
	_, err = db.ExecContext(t.Context(), `INSERT INTO approvals VALUES ('guardrail', ?, 'A1', 'a', 'pending', 1, ?, ?)`,
		storedBinding, time.Now().Add(time.Hour).UnixMicro(), []byte(storedJSON))
	e.must(err)

	desk := (*chain.Policies)(e.Host)
	if shown, err := desk.Case(t.Context(), "A1"); err != nil || shown.Reason != "why" || string(shown.Subject) != `{"name":"search"}` {
		t.Fatalf("got %+v, %v", shown, err)
	}
	e.must(desk.Settle(t.Context(), "A1", state.Approved, chain.Review{Reviewer: "ada"}))
	search := host.Request{Stage: host.StageToolCall, Tool: &host.Tool{Name: "search"}, Context: host.RunContext{Tenant: "a"}}
	e.must(e.Check(t.Context(), search).Err())
	if shown, err := desk.Case(t.Context(), "A1"); err != nil || shown.Status != state.Used || shown.Reviewer != "ada" {
		t.Fatalf("got %+v, %v", shown, err)
	}
}
