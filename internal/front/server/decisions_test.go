package server_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const decisions = "GET /v1/decisions"

func wantJSON(t *testing.T, json, path, want string) {
	t.Helper()
	if got := gjson.Get(json, path).Raw; got != want {
		t.Errorf("%s is %s, want %s", path, got, want)
	}
}

func TestEveryResponseHasARequestID(t *testing.T) {
	s := servertest.Start(t, everyVerdict+keys, servertest.Parrot, chatty)
	for _, c := range []struct{ route, body, key string }{
		{check, input("hi"), acme}, {check, "{", acme}, {check, input("hi"), boss},
		{chat, input("hi"), acme}, {chat, input("forbidden"), acme}, {chat, streamed, acme},
		{lite, `{"input_type":"request","texts":["hi"]}`, acme},
		{"GET /v1/models", "", acme}, {"GET /healthz", "", acme}, {"GET /", "", acme}, {"GET /absent", "", acme},
	} {
		if got := s.Do(c.route, c.body, c.key, "X-Request-Id: mine/1").Header.Get("X-Request-Id"); got != "mine/1" {
			t.Errorf("%s answers the caller's id with %q", c.route, got)
		}
		seen := map[string]bool{}
		for _, unfit := range []string{"", "two words", "编号", strings.Repeat("x", 201)} {
			got := s.Do(c.route, c.body, c.key, "X-Request-Id: "+unfit).Header.Get("X-Request-Id")
			if !strings.HasPrefix(got, "req_") || seen[got] {
				t.Errorf("%s answers the id %q with %q", c.route, unfit, got)
			}
			seen[got] = true
		}
	}
}

func TestTheUpstreamsRequestIDGetsAHeaderOfItsOwn(t *testing.T) {
	s := servertest.Start(t, words("output", "redact", "hi"), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Request-Id", "theirs")
		servertest.Parrot(w, r)
	})
	for _, c := range [][2]string{{chat, input("hi")}, {chat, streamed}, {"GET /v1/models", ""}} {
		h := s.Do(c[0], c[1], "X-Request-Id: mine").Want(t, 200).Header
		if got := strings.Join(append(h["X-Request-Id"], h["X-Upstream-Request-Id"]...), " "); got != "mine theirs" {
			t.Errorf("%s has the ids %q", c, got)
		}
	}
}

func TestAnthropicsClientsGetTheSameRequestID(t *testing.T) {
	s := servertest.Start(t, words("output", "redact", "hi"), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Request-Id", "theirs")
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write([]byte(`{"role":"assistant","content":[]}`))
	})
	h := s.Do("POST /v1/messages", input("hi"), "X-Request-Id: mine").Want(t, 200).Header
	if got := strings.Join(append(h["Request-Id"], h["X-Upstream-Request-Id"]...), " "); got != "mine theirs" {
		t.Errorf("it has the ids %q", got)
	}
}

func TestAnAuditLineNamesItsRequestToolAndModel(t *testing.T) {
	s := servertest.Start(t, words("input", "redact", "acorn")+words("tool_call", "block", "oak")+
		words("tool_result", "log", "elm", "background = true"), servertest.Parrot)
	made := s.Do(chat, `{"model":"gpt-5",`+input(`call plant {"acorn":"oak"}`)[1:]).Header.Get("X-Request-Id")
	s.Do(lite, `{"input_type":"request","texts":["acorn"],"model":"qwen","litellm_call_id":"lite-1"}`)
	s.Do(check, "{", "X-Request-Id: faulty")
	s.Do(check, `{"stage":"tool_result","tool":{"name":"read","result":"elm"},"context":{"model":"glm"}}`, "X-Request-Id: later")
	eventually(t, "the background guard", func() bool { return strings.Contains(s.Audit.String(), "later") })
	wantJSON(t, s.Audit.String(), "..#.[request_id,verdict,tool,model]", `[["`+made+`","redact","gpt-5"],["`+made+`","block","plant","gpt-5"],`+
		`["lite-1","redact","qwen"],["faulty","error"],["later","block","read","glm"]]`)
}

func TestALineLacksOnlyANameThatGivesAFindingAway(t *testing.T) {
	s := servertest.Start(t, "[[tool_call]]\nguard = 'pii'\n"+words("tool_call", "block", "oak"), nil)
	for _, c := range [][3]string{
		{"mail", "m", "kim@mail.example.org"},
		{"cut_oak", "m", "cut_oak"},
		{"mail", "kim@example.org", "kim@example.org"},
		{"mara.lindqvist", "m", "mara.lindqvist@a-rather-long-name.example.org"},
	} {
		s.Do(check, `{"stage":"tool_call","tool":{"name":"`+c[0]+`","arguments":"`+c[2]+`"},"context":{"model":"`+c[1]+`"}}`)
	}
	wantJSON(t, s.Audit.String(), "..#.{tool,model}", `[{"tool":"mail","model":"m"},{"model":"m"},{"tool":"mail"},{"model":"m"}]`)
}

func TestDecisionsHoldNoCheckedText(t *testing.T) {
	s := servertest.Start(t, everyVerdict+words("input", "redact", "zebra", "scope = 'all'")+words("tool_call", "block", "oak"),
		servertest.Parrot, chatty)
	for _, text := range []string{"fine", "acorn", "noted", "forbidden", "maybe", "rude", "crash"} {
		s.Do(check, input(text+" zebra"))
	}
	s.Do(check, `{"stage":"zebra"}`)
	s.Do(check, `{"stage":"tool_call","tool":{"name":"my zebra is ill","arguments":"oak"}}`)
	s.Do(chat, `{"model":"m","user":"a-zebra",`+input("hi")[1:])
	res := s.Do(decisions, "").Want(t, 200, `"guard":"chatty"`, "keyword in message 1", `"stage":"tool_call"`).Lacks(t, "zebra")
	if strings.Contains(s.Audit.String(), "zebra") || res.Header.Get("Cache-Control") != "no-store" {
		t.Errorf("the header is %v, and the audit log %s", res.Header, &s.Audit)
	}
}

func TestAKeySeesOnlyTheDecisionsOfItsTenants(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+keys+"[[server.reviewers]]\nname = 'ada'\nkey = 'ada-key'\ntenants = ['acme']", nil)
	s.Do(check, input("hi"), acme)
	s.Do(check, `{"context":{"tenant":"globex"},`+input("acorn")[1:], gateway)
	s.Do(check, input("acorn"), gateway)
	const seen = "[decisions.#.effect,tenants]"
	for _, key := range []string{boss, gateway} {
		wantJSON(t, s.Do(decisions, "", key).Body, seen, `[["block","block","pass"],["acme","globex"]]`)
	}
	for _, key := range []string{acme, "Authorization: Bearer ada-key"} {
		wantJSON(t, s.Do(decisions, "", key).Lacks(t, "block").Body, seen, `[["pass"],["acme"]]`)
		wantJSON(t, s.Do(decisions+"?tenant=globex", "", key).Body, "[decisions,plots]", `[[],[]]`)
	}
	s.Do(decisions, "").Want(t, 401)
	s.Do(decisions, "", acme, "Sec-Fetch-Site: cross-site").Want(t, 403)
	s.Do(decisions+"?effect=blok", "", acme).Want(t, 400, "did you mean")
	s.Do(decisions+"?minutes=0", "", acme).Want(t, 400, "5, 15 or 60")
}

func TestDecisionsNeedAKeyWhereOnlyReviewersHaveOne(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\napprover_key = 'boss-key'", nil)
	s.Do(decisions, "").Want(t, 401)
	s.Do("GET /v1/shadow", "").Want(t, 401)
	s.Do(decisions, "", boss).Want(t, 200)
}

func TestThePlaygroundDoesNotPassARequestThatItHasNotRead(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn"), nil)
	s.Do("POST /playground/check", input("acorn")).Want(t, 400)
}
