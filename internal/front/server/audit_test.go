package server_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const streamed = `{"stream":true,"messages":[{"role":"user","content":"hi"}]}`

var opening = servertest.Delta(`{"role":"assistant","content":"so far"}`)

func wantLastRecord(t *testing.T, s *servertest.Server, want string) {
	t.Helper()
	eventually(t, "a record", func() bool { return s.Audit.String() != "" })
	if got := gjson.Get(s.Audit.String(), "[event,reason]").Raw; got != want || strings.Count(s.Audit.String(), "\n") != 1 {
		t.Errorf("the audit log is %s, want %s", &s.Audit, want)
	}
}

func TestAStreamThatFailsIsAudited(t *testing.T) {
	for name, events := range map[string][]string{
		"it breaks off":       {opening},
		"it is not JSON":      {opening, "{zebra"},
		"it reports an error": {opening, `{"error":{"message":"zebra"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			s := servertest.Start(t, words("input", "block", "acorn"), func(w http.ResponseWriter, _ *http.Request) { servertest.Send(w, events...) })
			s.Do(chat, streamed).Want(t, 200, "so far", `data: {"error"`)
			wantLastRecord(t, s, `["error","upstream_error"]`)
		})
	}
}

func neverEnding(w http.ResponseWriter, r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body)
	servertest.Send(w, opening)
	<-r.Context().Done()
}

func TestAClientThatHangsUpIsNotTheUpstreamsFault(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn"), neverEnding)
	_ = s.Open(chat, streamed).Body.Close()
	wantLastRecord(t, s, `["error","cancelled"]`)
}

func TestAStreamCutOffByAStopEndsWithAnErrorEvent(t *testing.T) {
	model := httptest.NewServer(http.HandlerFunc(neverEnding))
	defer model.Close()
	config := server.Config{Listen: "127.0.0.1:0", Upstream: model.URL + "/v1", StopTimeout: time.Millisecond}
	s, err := servertest.TryStart(t, words("input", "block", "acorn"), config)
	if err != nil {
		t.Fatal(err)
	}
	url, stop, stopped := listen(t, s)
	s.URL = url
	res := s.Open(chat, streamed)
	defer res.Body.Close()
	stop()
	body, err := io.ReadAll(res.Body)
	if err != nil || !strings.Contains(string(body), `"code":"stopping"`) {
		t.Errorf("the stream is %s, and ended with %v", body, err)
	}
	if err := <-stopped; err != nil {
		t.Error(err)
	}
	wantLastRecord(t, s, `["error","stopping"]`)
}
