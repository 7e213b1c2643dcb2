package trial_test

import (
	"net/http"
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

func TestACaptureEmptiesAttachmentsAndMasksTheirLinks(t *testing.T) {
	const (
		content = "U0VDUkVUIFBMQU5T"
		link    = `"https://files.example/a.png?for=kim.park@mailbox.org"`
		picture = `{"type":"image","source":{"type":"base64","media_type":"image/png","data":"` + content + `"}}`
		call    = `{"role":"assistant","content":[{"type":"tool_use","id":"a","name":"look","input":{"data":"stays"}}]}`
	)
	for _, c := range []struct{ route, body, kept string }{
		{"chat/completions", `{"messages":[{"role":"user","content":[{"type":"image_url","image_url":{"url":` + link + `}},
			{"type":"input_audio","input_audio":{"format":"wav","data":"` + content + `"}},
			{"type":"image_url","image_url":{"url":"data:image/png;base64,` + content + `"}}]}]}`, "https://files.example/a.png?for=[EMAIL_"},
		{"responses", `{"input":[{"role":"user","content":[{"type":"input_file","file_url":` + link + `},
			{"type":"input_file","filename":"plans.txt","file_data":"data:text/plain;base64,` + content + `"}]}]}`, "plans.txt"},
		{"messages", `{"messages":[{"role":"user","content":[{"type":"document","source":{"type":"text","data":"words"}},
			{"type":"document","source":{"type":"base64","data":"` + content + `"}}]}]}`, `"data":"words"`},
		{"messages", `{"messages":[` + call + `,{"role":"user","content":[{"type":"tool_result","tool_use_id":"a","content":[` + picture +
			`,{"type":"image","source":{"type":"url","url":` + link + `}}]}]}]}`, `"input":{"data":"stays"}`},
		{"check", `{"stage":"tool_result","tool":{"name":"look","result":{"content":[` + picture + `]}}}`, "image/png"},
	} {
		s := servertest.Start(t, capturing, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
		s.Do("POST /v1/"+c.route, c.body)
		file := captured(t, s)
		if strings.Contains(file, content) || strings.Contains(file, "kim.park") || !strings.Contains(file, c.kept) {
			t.Errorf("want %s and no attachment in: %s", c.kept, file)
		}
	}
}

func TestAResultThatNamesNoToolIsCaptured(t *testing.T) {
	s := servertest.Start(t, capturing, servertest.Parrot)
	s.Do("POST /v1/chat/completions", `{"messages":[{"role":"tool","tool_call_id":"a","content":"an orphan"}]}`)
	if file := captured(t, s); !strings.Contains(file, `"result":"an orphan"`) {
		t.Errorf("captured %s", file)
	}
}
