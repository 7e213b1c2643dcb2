package proxy_test

import (
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	_ "github.com/guardrail/guardrail/host/redis"
	_ "github.com/guardrail/guardrail/host/sqlite"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const (
	approver = "[server]\napprover_key = 'boss'\n"
	askToPay = approver + "[[tool_call]]\nguard = 'tools'\nconfig.ask = ['pay', 'ship']\n"
)

// A desk is a server before a model that calls the tools in the query, with other arguments each time.
type desk struct {
	*servertest.Server
	t     *testing.T
	calls atomic.Int32
}

var emailMask = regexp.MustCompile(`\[EMAIL_\w+\]`)

func openDesk(t *testing.T, policy string) *desk {
	d := &desk{t: t}
	d.Server = servertest.Start(t, policy, d.model)
	return d
}

func (d *desk) model(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	r.Body = io.NopCloser(strings.NewReader(string(body)))
	arguments := quote(fmt.Sprintf(`{"text":"wording %d %s"}`, d.calls.Add(1), emailMask.Find(body)))
	calls := strings.ReplaceAll(callList(strings.Split(r.URL.RawQuery, ",")...), `"{}"`, arguments)
	always(`{"tool_calls":`+calls+`}`)(w, r)
}

// waits returns the ids of the approvals that a request is refused for.
func (d *desk) waits(route, body string, headers ...string) (ids []string) {
	d.t.Helper()
	res := d.Do(route, body, headers...).Want(d.t, 400, "guardrail_approval_required")
	for _, id := range gjson.Get(res.Body, "error.approval_ids").Array() {
		ids = append(ids, id.Str)
	}
	return ids
}

func (d *desk) settle(verb string, ids ...string) {
	d.t.Helper()
	for _, id := range ids {
		d.Do("POST /v1/approvals/"+id+"/"+verb, "", boss).Want(d.t, 200)
	}
}

func (d *desk) reload(policy string) {
	d.t.Helper()
	d.Edit(policy)
	if err := d.Reload(d.t.Context()); err != nil {
		d.t.Fatal(err)
	}
}

func (d *desk) wantCalls(want int32) {
	d.t.Helper()
	if got := d.calls.Load(); got != want {
		d.t.Fatalf("the model was called %d times, want %d", got, want)
	}
}

func TestAReplyWithSeveralCallsWaitsForAllAndServesOnce(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		d, route, body := openDesk(t, askToPay), chat+"?pay,look,ship,pay", say("hi", stream)
		ids := d.waits(route, body)
		if len(ids) != 3 {
			t.Fatalf("three calls wait on %q", ids)
		}
		d.settle("approve", ids[0], ids[2])
		if left := d.waits(route, body); len(left) != 1 || left[0] != ids[1] {
			t.Fatalf("it waits on %q, want %s", left, ids[1])
		}
		d.settle("approve", ids[1])
		d.Do(route, body).Want(t, 200, "wording 1", "look", "ship")
		d.wantCalls(1)
		for _, id := range ids {
			d.Do("GET /v1/approvals/"+id+"/status", "").Want(t, 200, `"used"`)
		}

		ids = d.waits(route, body)
		d.settle("approve", ids[0])
		d.settle("reject", ids[1])
		d.Do(route, body).Want(t, 400, "guardrail_blocked", "approval was refused")
		d.wantCalls(2)
	})
}

func TestEachRetryIsTiedToItsApproval(t *testing.T) {
	for verb, want := range map[string]string{
		"approve": `[["ask","pay"],["ask","pay"],["approved","approver"],["approval_used","pay","approver"]]`,
		"reject":  `[["ask","pay"],["ask","pay"],["rejected","approver"],["block","pay","approver"]]`,
	} {
		d, route, body := openDesk(t, askToPay), chat+"?pay", say("hi", false)
		id := d.waits(route, body)[0]
		d.waits(route, body)
		d.settle(verb, id)
		d.Do(route, body, "X-Request-Id: last")
		if got := gjson.Get(d.Audit.String(), `..#(approval_id=="`+id+`")#.[event,tool,reviewer]`).Raw; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
		if lines := strings.Count(d.Audit.String(), "\n"); lines != 4 {
			t.Errorf("the log has %d lines: %s", lines, &d.Audit)
		}
		shown := gjson.Get(d.Do("GET /v1/decisions", "", boss).Body, `decisions.#(request_id=="last")#.[effect,approval_id]`).Raw
		if effect := map[string]string{"approve": "pass", "reject": "block"}[verb]; shown != fmt.Sprintf(`[[%q,%q]]`, effect, id) {
			t.Errorf("the console shows %s", shown)
		}
	}
}

func TestAKeptReplyGoesOnlyToTheSameRequestOfTheSameCaller(t *testing.T) {
	const own, upstreamKey = "Guardrail-Key: one", "X-Api-Key: theirs"
	d := openDesk(t, askToPay+"[[server.keys]]\ngateway = true\nkey = 'one'\n[[server.keys]]\ngateway = true\nkey = 'two'")
	route, body := chat+"?pay", say("hi", false)
	d.settle("approve", d.waits(route, body, own, upstreamKey)...)
	d.waits(route, say("hi!", false), own, upstreamKey)
	d.waits(route, body, "Guardrail-Key: two", upstreamKey)
	d.waits(route, body, own, "X-Api-Key: another")
	d.waits(route, body, own, upstreamKey, `Guardrail-Context: {"tenant":"other"}`)
	d.waits(route, body, own, upstreamKey, `Guardrail-Context: {"session_id":"other"}`)
	reordered := `{ "messages": [{"content":"h\u0069","role":"user"}], "stream": false, "model": "m" }`
	d.Do(route, reordered, own, upstreamKey, `Guardrail-Context: {"run_id":"again"}`).Want(t, 200, "wording 1")
}

func TestARetrySpendsNoLimitTokenOrApprovalOfItsRequestAgain(t *testing.T) {
	policy := askToPay + words("input", "ask", "hi") + `
		[[input]]
		guard = "rate_limit"
		config = { limit = 1, window = "1h" }
		[[tool_call]]
		guard = "budget"
		config.max_total_tokens = 10
		[[trajectory]]
		guard = "budget"
		config.max_total_tokens = 5`
	const run = `Guardrail-Context: {"run_id":"r"}`
	bothWays(t, func(t *testing.T, stream bool) {
		d, route, body := openDesk(t, policy), chat+"?pay", say("hi", stream)
		d.settle("approve", d.waits(route, body, run)...)
		d.waits(route, body, run)
		d.settle("approve", d.waits(route, body, run)...)
		d.Do(route, body, run).Want(t, 200, "wording 1")
		d.Do(route, body).Want(t, 429)
	})
}

func TestAKeptReplyMeetsThePolicyInForce(t *testing.T) {
	const restoring = "[[input]]\nguard = 'pii'\naction = 'redact'\nrestore = true\n"
	route, body := chat+"?pay", say("pay ann@acme-mail.com", false)
	approved := func(t *testing.T, next string) *desk {
		d := openDesk(t, askToPay+restoring)
		d.settle("approve", d.waits(route, body)...)
		d.reload(next)
		return d
	}
	t.Run("another guard masks it", func(t *testing.T) {
		d := approved(t, askToPay+restoring+words("tool_call", "redact", "wording"))
		d.Do(route, body).Want(t, 200, "[KEYWORD] 1 ann@acme-mail.com")
	})
	t.Run("another guard blocks it, and it is dropped", func(t *testing.T) {
		d := approved(t, askToPay+restoring+words("tool_call", "block", "wording 1"))
		d.Do(route, body).Want(t, 400, "guardrail_blocked")
		d.waits(route, body)
		d.wantCalls(2)
	})
	t.Run("another guard asks too", func(t *testing.T) {
		d := approved(t, askToPay+restoring+words("tool_call", "ask", "wording"))
		d.settle("approve", d.waits(route, body)...)
		d.Do(route, body).Want(t, 200, "wording 1 ann@acme-mail.com")
	})
	t.Run("a limit is full, and it stays", func(t *testing.T) {
		d := approved(t, askToPay+restoring+"[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = 0, window = '1h' }")
		d.Do(route, body).Want(t, 429)
		d.reload(askToPay + restoring)
		d.Do(route, body).Want(t, 200, "wording 1")
	})
	t.Run("its masks are gone, so the model is asked", func(t *testing.T) {
		d := approved(t, strings.Replace(askToPay, "'pay', ", "", 1))
		d.Do(route, body).Want(t, 200, "wording 2").Lacks(t, "EMAIL")
	})
	t.Run("it still waits on the same approval", func(t *testing.T) {
		d := openDesk(t, askToPay)
		ids := d.waits(route, body)
		d.reload(askToPay + words("output", "block", "oak"))
		d.Do(route, body).Want(t, 400, ids[0])
		d.settle("approve", ids...)
		d.Do(route, body).Want(t, 200, "wording 1")
	})
}

func TestAKeptReplyEndsWithItsApproval(t *testing.T) {
	d, route, body := openDesk(t, "store.approval_ttl = '20ms'\n"+askToPay), chat+"?pay", say("hi", false)
	d.waits(route, body)
	time.Sleep(40 * time.Millisecond)
	d.waits(route, body)
	d.wantCalls(2)

	d = openDesk(t, askToPay)
	d.settle("approve", d.waits(route, body)...)
	d.Do("POST /v1/check", `{"stage":"tool_call","tool":{"name":"pay","arguments":{"text":"wording 1 "}}}`).Want(t, 200, `"pass"`)
	d.waits(route, body)
	d.wantCalls(2)
}

func TestARejectedReplyGetsThePolicysOwnWords(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		d := openDesk(t, askToPay+"reply = 'Not today.'")
		d.settle("reject", d.waits(chat+"?pay", say("hi", stream))...)
		join(d.Do(chat+"?pay", say("hi", stream)).Want(t, 200)).want(t, "0.content", "Not today.", "0.call0", "")
	})
}

func TestAReplyThatIsTooLargeToKeepSaysSoAndCanStillBeApproved(t *testing.T) {
	var noise strings.Builder
	for noise.Len() < 2<<20 {
		noise.WriteString(rand.Text())
	}
	d := &desk{t: t, Server: servertest.Start(t, askToPay, always(`{"content":"`+noise.String()+`","tool_calls":`+callList("pay")+`}`))}
	d.Do(chat, say("hi", false)).Want(t, 400, "could not be kept (it is too large)")
	d.settle("approve", d.waits(chat, say("hi", false))...)
	d.Do(chat, say("hi", false)).Want(t, 200, "pay")
}

func TestAnotherReplicaDeliversTheKeptReply(t *testing.T) {
	policy := fmt.Sprintf("store.url = %q\n%s", testenv.StartRedis(t).URL, askToPay)
	d := &desk{t: t}
	model := httptest.NewServer(http.HandlerFunc(d.model))
	defer model.Close()
	replica := func() *servertest.Server {
		s, err := servertest.TryStart(t, policy, server.Config{Upstream: model.URL + "/v1"})
		if err != nil {
			t.Fatal(err)
		}
		return s
	}
	d.Server = replica()
	d.settle("approve", d.waits(chat+"?pay", say("hi", true))...)
	replica().Do(chat+"?pay", say("hi", true)).Want(t, 200, "wording 1")
	d.waits(chat+"?pay", say("hi", true))
	d.wantCalls(2)
}
