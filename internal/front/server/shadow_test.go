package server_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const shadowing = "[server]\nshadow = 'candidate.toml'\n"

func propose(t *testing.T, s *servertest.Server, candidate string) {
	t.Helper()
	if err := os.WriteFile(beside(s, "candidate.toml"), []byte(candidate), 0o600); err != nil {
		t.Fatal(err)
	}
}

// shadowed serves a live policy, which must name the shadow, with a candidate beside it.
func shadowed(t *testing.T, live, candidate string, opts ...host.Option) *servertest.Server {
	t.Helper()
	s := servertest.Start(t, live, servertest.Parrot, opts...)
	propose(t, s, candidate)
	if err := s.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	return s
}

// findings waits until so many checks are accounted for.
func findings(t *testing.T, s *servertest.Server, checks int64, headers ...string) (report gjson.Result) {
	t.Helper()
	eventually(t, "the shadow", func() bool {
		report = gjson.Parse(s.Do("GET /v1/shadow", "", headers...).Want(t, 200).Body)
		var all int64
		for _, n := range report.Get("counts").Map() {
			all += n.Int()
		}
		return all >= checks
	})
	return report
}

func wantSummaries(t *testing.T, report gjson.Result, want ...string) {
	t.Helper()
	var got []string
	for _, d := range slices.Backward(report.Get("differences").Array()) {
		got = append(got, d.Get("stage").Str+": "+d.Get("summary").Str)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got  %q\nwant %q\n%s", got, want, report.Get("counts"))
	}
}

func TestAShadowShowsWhereItDiffersAndChangesNoAnswer(t *testing.T) {
	candidate := words("input", "block", "acorn") + "[[input]]\nguard = 'chatty'\n" + words("tool_call", "ask", "maybe")
	s := shadowed(t, shadowing+words("input", "block", "forbidden")+maskPII, candidate, chatty)
	s.Do(check, input("fine")).Want(t, 200, `"pass"`)
	s.Do(check, input("acorn"), "X-Request-Id: nut").Want(t, 200, `"pass"`)
	s.Do(check, input("forbidden")).Want(t, 200, `"block"`)
	s.Do(check, input("rude forbidden")).Want(t, 200, `"block"`)
	s.Do(check, input("crash")).Want(t, 200, `"pass"`)
	s.Do(check, input(address)).Want(t, 200, "[EMAIL_")
	s.Do(chat, input(`call send {"text":"maybe"}`)).Want(t, 200, "maybe")

	report := findings(t, s, 9)
	const found = "keywords (keyword in message 1)"
	wantSummaries(t, report,
		"input: pass → block by "+found,
		"input: block by "+found+" → pass",
		"input: block by "+found+" → block by chatty",
		"input: pass → error by chatty",
		"input: pass, masking 1 EMAIL → pass",
		"tool_call: pass → ask by keywords (keyword in the tool arguments)")
	if oldest := report.Get("differences.@reverse.0"); oldest.Get("id").Str != "nut" || oldest.Get("change").Str != "verdict" {
		t.Errorf("the first is %s", oldest)
	}
	s.Do("GET /v1/shadow", "").Lacks(t, "acorn", "rude", "crash", address, "maybe")
	s.Do("GET /metrics", "").Want(t, 200, `shadow_checks_total{result="different"} 6`, `shadow_checks_total{result="same"} 3`).Lacks(t, "chatty")
	if strings.Contains(s.Audit.String(), "chatty") {
		t.Errorf("the audit log has the shadow's runs: %s", s.Audit.String())
	}
}

func TestAShadowSpendsNoLimitAndAsksNoOne(t *testing.T) {
	shared := "[store]\nurl = 'memory'\n" + words("input", "ask", "maybe") + "[[input]]\nguard = 'rate_limit'\nconfig = { limit = 2, window = '1h' }\n"
	s := shadowed(t, shadowing+"approver_key = 'boss-key'\n"+shared, shared+words("input", "ask", "perhaps", "name = 'doubt'"))
	id := gjson.Get(s.Do(check, input("maybe")).Body, "approval_id").Str
	s.Do("POST /v1/approvals/"+id+"/approve", "", boss).Want(t, 200)
	s.Do(check, input("maybe")).Want(t, 200, `"pass"`)
	findings(t, s, 2, boss)
	s.Do(check, input("perhaps")).Want(t, 200, `"pass"`)
	s.Do(check, input("one too many")).Want(t, 200, "over the limit")

	report := findings(t, s, 4, boss)
	wantSummaries(t, report, "input: pass → ask by doubt (keyword in message 1)")
	if report.Get("counts.skipped").Int() != 1 {
		t.Errorf("the counts are %s", report.Get("counts"))
	}
	s.Do("GET /v1/approvals", "", boss).Want(t, 200, `"approvals":[]`)
}

func TestAShadowThatHangsDropsChecksAndHoldsUpNothing(t *testing.T) {
	hang := host.WithGuard("hang", func(ctx context.Context, _ host.Subject) (host.Result, error) {
		<-ctx.Done()
		return host.Result{}, ctx.Err()
	})
	s := shadowed(t, shadowing+words("input", "block", "forbidden"), "[[input]]\nguard = 'hang'\ntimeout = '1h'", hang)
	// No guard reads this member, but it takes room in the queue.
	large := `{"stage":"input","messages":[],"padding":"` + strings.Repeat("a", 16<<20) + `"}`
	for range 9 {
		s.Do(check, large).Want(t, 200, `"pass"`)
	}
	if counts := findings(t, s, 2).Get("counts"); counts.Get("dropped").Int() != 2 {
		t.Errorf("the counts are %s", counts)
	}
	s.Edit(shadowing + words("input", "block", "acorn"))
	if err := s.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Do(check, input("acorn")).Want(t, 200, `"block"`)
}

func TestAShadowFollowsItsFileAndKeepsItsLastGoodVersion(t *testing.T) {
	live := words("input", "block", "forbidden")
	s := servertest.Start(t, shadowing+live, nil)
	go s.Watch(t.Context())
	await := func(parts ...string) {
		t.Helper()
		eventually(t, strings.Join(parts, " and "), func() bool {
			body := s.Do("GET /v1/shadow", "").Body
			return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(body, part) })
		})
	}
	await(`"state":"failed"`, "candidate.toml")
	s.Do(check, input("acorn")).Want(t, 200, `"pass"`)
	await(`"dropped":1`)
	s.Do("GET /readyz", "").Want(t, 200, `"reload_failed":false`)

	propose(t, s, words("input", "block", "acorn"))
	await(`"state":"running"`, `"dropped":0`)
	propose(t, s, words("input", "blok", "acorn"))
	await(`"state":"running"`, "blok")
	s.Do("GET /metrics", "").Want(t, 200, "guardrail_shadow_failed 1")
	s.Do(check, input("acorn")).Want(t, 200, `"pass"`)
	await(`"different":1`)

	propose(t, s, live)
	await(`"differences":[]`)
	s.Edit("\n" + live + "\n# No shadow\n# any more.\n")
	await(`"state":"off"`)
}

func TestATenantSeesOnlyItsOwnDifferences(t *testing.T) {
	live := strings.Replace(keys, "[server]\n", shadowing, 1) + words("input", "block", "forbidden")
	s := shadowed(t, live, words("input", "block", "acorn"))
	s.Do(check, input("acorn"), acme)
	s.Do(check, `{"stage":"input","messages":[{"role":"user","content":"acorn"}],"context":{"tenant":"globex"}}`, gateway)
	findings(t, s, 2, boss)
	s.Do("GET /v1/shadow", "").Want(t, 401)
	s.Do("GET /v1/shadow", "", acme).Want(t, 200, `"tenant":"acme"`, `"different":1`).Lacks(t, "globex", "candidate.toml")
	s.Do("GET /v1/shadow?tenant=globex", "", acme).Want(t, 200, `"different":0`).Lacks(t, "globex")
	s.Do("GET /v1/shadow?tenant=globex", "", boss).Want(t, 200, `"tenant":"globex"`).Lacks(t, "acme")
}

func TestATenantsOwnMasksMakeNoFalseDifference(t *testing.T) {
	folder := t.TempDir()
	if err := os.WriteFile(folder+"/acme.toml", []byte(words("input", "redact", "acorn")+words("output", "block", "oak")), 0o600); err != nil {
		t.Fatal(err)
	}
	tenants := "tenants = " + servertest.Quote(folder) + "\n"
	s := shadowed(t, tenants+shadowing+"capture = 'capture.jsonl'\n"+maskPII, tenants+maskPII)
	s.Do(chat, input("an acorn of an oak for "+address), `Guardrail-Context: {"tenant":"acme"}`).Want(t, 400)
	wantSummaries(t, findings(t, s, 3))
	if file := captured(t, s, 3); strings.Contains(file, "acorn") || strings.Contains(file, address) {
		t.Errorf("the capture holds: %s", file)
	}
}
