package server_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"
	"go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const (
	check = "POST /v1/check"
	chat  = "POST /v1/chat/completions"
	keys  = `
		[server]
		approver_key = "boss-key"
		[[server.keys]]
		tenant = "acme"
		key = "acme-key"
		[[server.keys]]
		gateway = true
		key = "gateway-key"
	`
	acme    = "Authorization: Bearer acme-key"
	boss    = "Authorization: Bearer boss-key"
	gateway = "X-Api-Key: gateway-key"
)

func words(stage, action, word string, more ...string) string {
	return fmt.Sprintf("[[%s]]\nguard = 'keywords'\naction = %q\nconfig = { words = [%q] }\n%s\n", stage, action, word, strings.Join(more, "\n"))
}

// input is a request that both the check API and the proxy take.
func input(text string) string {
	return `{"stage":"input","messages":[{"role":"user","content":` + servertest.Quote(text) + `}]}`
}

// chatty is a careless guard, which quotes what it checks.
var chatty = host.WithGuard("chatty", func(_ context.Context, s host.Subject) (host.Result, error) {
	if strings.Contains(s.Text(), "crash") {
		return host.Result{}, errors.New(s.Text())
	}
	return host.Result{Block: strings.Contains(s.Text(), "rude"), Reason: s.Text()}, nil
})

var everyVerdict = words("input", "redact", "acorn") + words("input", "ask", "maybe") + words("input", "log", "noted") +
	words("input", "block", "forbidden") + "[[input]]\nguard = 'chatty'\n"

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func TestTheCheckAPIAnswersWithADecision(t *testing.T) {
	s := servertest.Start(t, everyVerdict, nil, chatty)
	s.Do(check, "\uFEFF"+input("an acorn")+"\r\n").Want(t, 200, `"verdict":"pass"`, `"redacted":true`, "an [KEYWORD]")
	s.Do(check, input("forbidden")).Want(t, 200, `"verdict":"block"`, "input guardrail: keyword in message 1").Lacks(t, "forbidden")
	s.Do(check, input("maybe")).Want(t, 200, `"verdict":"ask"`, "approval_id")
	s.Do(check, input("crash")).Want(t, 503, `"verdict":"error"`, `"guard":"chatty"`)
	s.Do(check, `{"stage":"inptu"}`).Want(t, 400, `"verdict":"error"`, "did you mean")
	s.Do(check, ``).Want(t, 400, `"verdict":"error"`)
	s.Do(chat, input("hi")).Want(t, 404, "--upstream")
}

func TestTheAuditLogHasEveryEventAndNoText(t *testing.T) {
	s := servertest.Start(t, everyVerdict+keys, nil, chatty)
	for _, text := range []string{"fine", "acorn", "noted", "forbidden", "rude", "crash"} {
		s.Do(check, input(text+" zebra"), acme)
	}
	id := gjson.Get(s.Do(check, input("maybe zebra"), acme).Body, "approval_id").String()
	s.Do("POST /v1/approvals/"+id+"/reject", "", boss).Want(t, 200)
	s.Do(check, input("maybe zebra"), acme).Want(t, 200, "approval was refused")
	s.Do(check, `{"zebra`, acme).Want(t, 400)

	audit, digest := s.Audit.String(), gjson.Get(s.Do("GET /readyz", "").Body, "policy").String()
	if got, want := gjson.Get(audit, "..#.event").Raw, `["redact","log","block","block","error","ask","rejected","block","error"]`; got != want {
		t.Errorf("the events are %s, want %s", got, want)
	}
	got := gjson.Get(audit, "..#.@this").Get("[2.guard,2.stage,2.tenant,2.reason,2.policy,7.approval_id,7.stage]").Raw
	if want := fmt.Sprintf(`["keywords","input","acme","keyword in message 1",%q,%q,"input"]`, digest, id); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	if !gjson.Get(audit, "duration_ms").Exists() || strings.Contains(audit+s.Log.String(), "zebra") {
		t.Errorf("the logs are %s%s", audit, &s.Log)
	}
}

func TestGuardsShowInMetricsAndUnderTheCallersTrace(t *testing.T) {
	spans := tracetest.NewSpanRecorder()
	s, err := servertest.TryStart(t, words("input", "block", "acorn"), server.Config{Traces: trace.NewTracerProvider(trace.WithSpanProcessor(spans))})
	if err != nil {
		t.Fatal(err)
	}
	const traceID = "0af7651916cd43dd8448eb211c80319c"
	s.Do(check, input("acorn"), "Traceparent: 00-"+traceID+"-b7ad6b7169203331-01")
	eventually(t, "two spans", func() bool { return len(spans.Ended()) == 2 })
	guard, request := spans.Ended()[0], spans.Ended()[1]
	if guard.Parent().SpanID() != request.SpanContext().SpanID() || guard.SpanContext().TraceID().String() != traceID {
		t.Errorf("%s is not under %s in the caller's trace", guard.Name(), request.Name())
	}
	s.Do("GET /metrics", "").Want(t, 200,
		`guardrail_guard_runs_total{effect="block",guard="keywords",stage="input"} 1`,
		`guardrail_guard_duration_seconds_count{effect="block",guard="keywords",stage="input"} 1`,
		`guardrail_request_duration_seconds_count{route="POST /v1/check",status="200"} 1`)
}

func TestTheTenantComesFromTheKey(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn", `when = { "/context/tenant" = "acme" }`)+keys, servertest.Parrot)
	claiming := func(tenant string) string {
		return `{"context":{"tenant":"` + tenant + `"},` + input("acorn")[1:]
	}
	s.Do(check, claiming("other"), acme).Want(t, 200, `"block"`)
	s.Do(check, strings.Replace(claiming("other"), "tenant", `ten\u0061nt`, 1), acme).Want(t, 200, `"block"`)
	s.Do(check, strings.Replace(claiming("other"), "tenant", "Tenant", 1), acme).Want(t, 400)
	s.Do(chat, input("acorn"), acme, `Guardrail-Context: {"tenant":"other"}`).Want(t, 400, "guardrail_blocked")
	s.Do(check, claiming("other"), gateway).Want(t, 200, `"pass"`)
	s.Do(check, claiming("acme"), gateway).Want(t, 200, `"block"`)
}

func TestEachKeyOpensOnlyItsOwnRoutes(t *testing.T) {
	s := servertest.Start(t, words("input", "ask", "acorn")+keys, servertest.Parrot)
	for _, route := range []string{check, chat, "GET /v1/models", "POST /playground/check", "POST /beta/litellm_basic_guardrail_api", "GET /metrics", "GET /v1/approvals"} {
		s.Do(route, input("hi")).Want(t, 401)
		s.Do(route, input("hi"), acme+"2").Want(t, 401)
	}
	s.Do("GET /healthz", "").Want(t, 200)
	s.Do(check, input("hi"), boss).Want(t, 403)

	id := gjson.Get(s.Do(check, input("acorn"), acme).Body, "approval_id").String()
	approve := "POST /v1/approvals/" + id + "/approve"
	s.Do(approve, "", acme).Want(t, 403)
	s.Do(approve, "", gateway).Want(t, 403)
	s.Do("GET /v1/approvals", "", boss).Want(t, 200, id, `"tenant":"acme"`)
	s.Do(approve, "", boss).Want(t, 200)
	s.Do(approve, "", boss).Want(t, 404)
	s.Do("GET /v1/approvals", "", boss).Want(t, 200, `{"approvals":[]}`)
	s.Do(check, input("acorn"), acme).Want(t, 200, `"pass"`)

	servertest.Start(t, words("input", "ask", "acorn"), nil).Do("GET /v1/approvals", "").Want(t, 403, "approver_key_env")
}

func TestOurKeysNeverGoUpstream(t *testing.T) {
	showKeys := func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.Header["Authorization"], r.Header["X-Api-Key"], r.Header["Guardrail-Key"])
	}
	policy := words("input", "block", "acorn")
	s := servertest.Start(t, policy+keys, showKeys)
	s.Do("GET /v1/models", "", acme, gateway).Want(t, 200, "[] [] []")
	s.Do("GET /v1/models", "", "Guardrail-Key: acme-key", "Authorization: Bearer theirs").Want(t, 200, "[Bearer theirs] [] []")

	t.Setenv("MODEL_KEY", "upstream's\n")
	s = servertest.Start(t, policy+strings.Replace(keys, "[server]", "[server]\nupstream_key_env = 'MODEL_KEY'", 1), showKeys)
	s.Do("GET /v1/models", "", acme).Want(t, 200, "[Bearer upstream's] [] []")
}

func TestAPageFromAnotherOriginIsRefused(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn"), servertest.Parrot)
	for _, headers := range [][]string{
		{"Origin: https://example.com"},
		{"Origin: null"},
		{"Origin: http://127.0.0.1:1"},
		{"Sec-Fetch-Site: cross-site"},
		{"Sec-Fetch-Site: same-site", "Sec-Fetch-Mode: navigate"},
		{"Host: rebound.example.com", "Origin: http://rebound.example.com", "Sec-Fetch-Site: same-origin"},
		{"Host: localhost.example.com"},
	} {
		for _, route := range []string{check, chat, "GET /v1/models", "GET /metrics", "OPTIONS /v1/check"} {
			s.Do(route, input("hi"), headers...).Want(t, 403)
		}
	}
	s.Do(check, input("hi"), "Origin: "+s.URL).Want(t, 200)
	s.Do(check, input("hi"), "Host: [::1]:8787").Want(t, 200)
	s.Do("GET /", "", "Sec-Fetch-Site: cross-site", "Sec-Fetch-Mode: navigate").Want(t, 200, "Playground")
}

func TestUnsafeOrFaultySettingsStopTheStart(t *testing.T) {
	for _, c := range []struct{ settings, listen, want string }{
		{"", ":8787", "needs keys"},
		{"[server]\napprover_key = 'a'\nlisten = '0.0.0.0:8787'", "", "needs keys"},
		{"", "8787", "a host and a port"},
		{"[server]\nupstream = 'api.example.com/v1'", "", "base URL"},
		{"[server]\nupstraem = ''", "", `did you mean "upstream"`},
		{"[server]\nmax_body = '1GiB'", "", "at most"},
		{"[server]\nmax_concurrent = 0", "", "at least 1"},
		{"[server]\napprover_key_env = 'GUARDRAIL_TEST_UNSET'", "", "GUARDRAIL_TEST_UNSET, which is not set"},
		{"[[server.keys]]\ntenant = 'a'\nkey = ' '", "", "blank"},
		{"[[server.keys]]\ntenant = 'a'", "", `keys[1]: needs "key_env"`},
		{"[[server.keys]]\nkey = 'k'", "", `needs either "tenant"`},
		{strings.Replace(keys, "boss-key", "acme-key", 1), "", "same key"},
		{"[server]\nwebhook = 'http://127.0.0.1/'", "", "need each other"},
		{"[server]\nwebhook = 'http://127.0.0.1/'\nwebhook_secret = 'short'", "", "openssl rand"},
		{"[server]\nwebhook = '127.0.0.1/'\nwebhook_secret = 'short'", "", "must be a URL"},
		{"[server]\nwebhook = 'http://127.0.0.1/'\nwebhook_secret_env = 'GUARDRAIL_TEST_UNSET'", "", "which is not set"},
		{"[[server.reviewers]]\nkey = 'k'", "", `reviewers[1]: needs a "name"`},
		{"[[server.reviewers]]\nname = 'ada'", "", `needs "key_env"`},
		{"[[server.reviewers]]\nname = 'ada'\nkey = 'k'\ntenants = []", "", `"tenants" is empty`},
		{"[[server.reviewers]]\nname = 'ada'\nkey = 'k'\ntenant = 'a'", "", `did you mean "tenants"`},
	} {
		_, err := servertest.TryStart(t, words("input", "block", "acorn")+c.settings, server.Config{Listen: c.listen})
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q gave %v, want %s", c.settings, err, c.want)
		}
	}
}
