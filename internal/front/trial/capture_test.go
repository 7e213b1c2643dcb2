package trial_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const capturing = `
	server.capture = "capture.jsonl"
	[[input]]
	guard = "pii"
	action = "redact"
	[[tool_call]]
	guard = "tools"
	config.ask = ["refund"]
`

// captured returns the file once all earlier requests are in it. None may have been dropped, and eval must read them all.
func captured(t *testing.T, s *servertest.Server) string {
	t.Helper()
	s.Do("POST /v1/check", `{"stage":"output","output":"the end"}`).Want(t, 200)
	var file []byte
	for deadline := time.Now().Add(time.Minute); !strings.Contains(string(file), "the end"); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("the capture has only %s", file)
		}
		file, _ = os.ReadFile(filepath.Join(filepath.Dir(s.PolicyFile), "capture.jsonl"))
	}
	if log := s.Log.String(); strings.Contains(log, "not captured") {
		t.Error(log)
	}
	for row := range dataset.Read("capture.jsonl", strings.NewReader(string(file)), dataset.Options{Unlabelled: true}) {
		if row.Err != nil {
			t.Errorf("line %d: %v", row.Line, row.Err)
		}
	}
	return string(file)
}

func TestARetryThatWaitsForApprovalIsNeitherCapturedNorDropped(t *testing.T) {
	s := servertest.Start(t, capturing, servertest.Parrot)
	for _, id := range []string{"first", "retry"} {
		s.Do("POST /v1/chat/completions", `{"messages":[{"role":"user","content":"call refund {}"}]}`, "X-Request-Id: "+id).
			Want(t, 400, "guardrail_approval_required")
	}
	if file := captured(t, s); !strings.Contains(file, `"first"`) || strings.Contains(file, `"retry"`) {
		t.Errorf("captured %s", file)
	}
	s.Do("GET /metrics", "").Want(t, 200, `capture_rows_total{result="dropped"} 0`)
}
