package server_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	_ "github.com/guardrail/guardrail/host/sqlite"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const (
	askRefunds = "[[tool_call]]\nguard = 'tools'\nconfig = { ask = ['refund'] }\n"
	reviewers  = keys + `
		[[server.keys]]
		tenant = "acme"
		key = "second-key"
		[[server.keys]]
		tenant = "globex"
		key = "globex-key"
		[[server.reviewers]]
		name = "ada"
		key = "ada-key"
		tenants = ["acme"]
	`
	second = "Authorization: Bearer second-key"
	globex = "Authorization: Bearer globex-key"
	ada    = "Authorization: Bearer ada-key"
)

func refund(arguments string, messages ...string) string {
	return `{"stage":"tool_call","tool":{"name":"refund","arguments":` + arguments + `},"messages":[` + strings.Join(messages, ",") + `]}`
}

func said(role, text string) string {
	return fmt.Sprintf(`{"role":%q,"content":%s}`, role, servertest.Quote(text))
}

func askedID(t *testing.T, s *servertest.Server, request, key string) string {
	t.Helper()
	return gjson.Get(s.Do(check, request, key).Want(t, 200, `"verdict":"ask"`).Body, "approval_id").String()
}

func TestAReviewerListsReadsAndSettlesOnlyItsOwnTenants(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	own, other, nobodys := askedID(t, s, refund("{}"), acme), askedID(t, s, refund("{}"), globex), askedID(t, s, refund("{}"), gateway)
	s.Do("GET /v1/reviewer", "", ada).Want(t, 200, `{"name":"ada","tenants":["acme"]}`)
	s.Do("GET /v1/approvals", "", ada).Want(t, 200, own).Lacks(t, other, nobodys)
	for _, id := range []string{other, nobodys} {
		s.Do("GET /v1/approvals/"+id, "", ada).Want(t, 404)
		s.Do("POST /v1/approvals/"+id+"/approve", "", ada).Want(t, 404)
		s.Do("POST /v1/approvals/"+id+"/reject", "", ada).Want(t, 404)
	}
	s.Do("GET /v1/approvals", "", boss).Want(t, 200, own, other, nobodys)
	s.Do("GET /v1/approvals/"+own, "", acme).Want(t, 403)
	s.Do(check, refund("{}"), ada).Want(t, 403)

	s.Do("POST /v1/approvals/"+other+"/approve", "", boss).Want(t, 200, `"reviewer":"approver"`)
	s.Do(check, refund("{}"), globex).Want(t, 200, `"pass"`)
	s.Do("GET /v1/approvals/"+other, "", boss).Want(t, 200, `"status":"used"`).Lacks(t, "subject")
	s.Do("GET /v1/approvals/"+other, "", ada).Want(t, 404)
}

func TestACallerFollowsItsOwnApprovalAndNoOtherKeys(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	id := askedID(t, s, refund("{}"), acme)
	poll := "GET /v1/approvals/" + id + "/status"
	s.Do(poll, "", acme).Want(t, 200, `"status":"pending"`)
	for _, key := range []string{second, globex, gateway} {
		s.Do(poll, "", key).Want(t, 404)
	}
	s.Do(poll, "").Want(t, 401)
	// A key that makes the same call waits on the same approval.
	s.Do(check, refund("{}"), second).Want(t, 200, id)
	s.Do(poll, "", second).Want(t, 200)

	s.Do("POST /v1/approvals/"+id+"/approve", `{"note":"已核实"}`, ada).Want(t, 200)
	s.Do("POST /v1/approvals/"+id+"/reject", `{"note":"too late"}`, boss).Want(t, 404)
	s.Do(poll, "", acme).Want(t, 200, `"status":"approved"`, `"note":"已核实"`).Lacks(t, "ada")
	s.Do(check, refund("{}"), acme).Want(t, 200, `"pass"`)
	s.Do(poll, "", acme).Want(t, 200, `"status":"used"`, `"note":"已核实"`)

	id = askedID(t, s, refund("{}"), acme)
	s.Do("POST /v1/approvals/"+id+"/reject", `{"note":"twice"}`, ada).Want(t, 200)
	s.Do("GET /v1/approvals/"+id+"/status", "", acme).Want(t, 200, `"status":"rejected"`, `"note":"twice"`)
}

func TestAGatewayPollsOnlyForTheTenantThatItNames(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	poll := "GET /v1/approvals/" + askedID(t, s, `{"context":{"tenant":"acme"},`+refund("{}")[1:], gateway) + "/status"
	s.Do(poll, "", gateway, `Guardrail-Context: {"tenant":"acme"}`).Want(t, 200)
	s.Do(poll, "", gateway, `Guardrail-Context: {"tenant":"globex"}`).Want(t, 404)
}

func TestAnApprovalThatNobodyAnswersIsPolledAsExpired(t *testing.T) {
	s := servertest.Start(t, "store.approval_ttl = '30ms'\n"+askRefunds+reviewers, nil)
	id := askedID(t, s, refund("{}"), acme)
	eventually(t, "the expiry", func() bool {
		return strings.Contains(s.Do("GET /v1/approvals/"+id+"/status", "", acme).Want(t, 200).Body, `"status":"expired"`)
	})
	s.Do("POST /v1/approvals/"+id+"/approve", "", ada).Want(t, 404)
}

func TestAFaultyNoteSettlesNothing(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	id := askedID(t, s, refund("{}"), acme)
	long := func(n int) string { return `{"note":"` + strings.Repeat("a", n) + `"}` }
	for _, body := range []string{`note=hi`, `{"note":1}`, `{"notes":"hi"}`, `{"reviewer":"bob"}`, "{\"note\":\"\xff\"}", long(1001), long(1 << 16)} {
		s.Do("POST /v1/approvals/"+id+"/approve", body, ada).Want(t, 400, "note")
	}
	s.Do("POST /v1/approvals/"+id+"/approve", long(1000), ada).Want(t, 200)
}

func TestTheAuditLogTiesAnApprovalToItsReviewerAndItsUse(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	id := askedID(t, s, refund("{}"), acme)
	s.Do("POST /v1/approvals/"+id+"/approve", `{"note":"zebra"}`, ada).Want(t, 200)
	s.Do(check, refund("{}"), acme).Want(t, 200, `"pass"`)
	eventually(t, "the use", func() bool { return strings.Contains(s.Audit.String(), "approval_used") })
	got := gjson.Get(s.Audit.String(), `..#(approval_id=="`+id+`")#.[event,tenant,reviewer]`).Raw
	if want := `[["ask","acme"],["approved","acme","ada"],["approval_used","acme","ada"]]`; got != want || strings.Contains(s.Audit.String(), "zebra") {
		t.Errorf("got %s, want %s, of %s", got, want, &s.Audit)
	}
}

func TestTheUseOfAnApprovalNamesItsToolRunAndSession(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	request := `{"context":{"run_id":"r","session_id":"s"},` + refund("{}")[1:]
	s.Do("POST /v1/approvals/"+askedID(t, s, request, acme)+"/approve", "", ada).Want(t, 200)
	s.Do(check, request, acme).Want(t, 200, `"pass"`)
	eventually(t, "the use", func() bool { return strings.Contains(s.Audit.String(), "approval_used") })
	wantJSON(t, s.Audit.String(), `..#(event=="approval_used").[tool,run_id,session_id]`, `["refund","r","s"]`)
}

func TestTheAuditLogTiesABlockToItsRejection(t *testing.T) {
	s := servertest.Start(t, words("input", "ask", "money")+reviewers, nil)
	id := askedID(t, s, input("money"), acme)
	s.Do("POST /v1/approvals/"+id+"/reject", "", ada).Want(t, 200)
	s.Do(check, input("money"), acme).Want(t, 200, `"block"`)
	wantJSON(t, s.Audit.String(), `..#.[event,verdict,reviewer,approval_id]`,
		fmt.Sprintf(`[["ask","ask",%q],["rejected","ada",%[1]q],["block","block","ada",%[1]q]]`, id))
}

func TestTheTurnsBeforeACallAreMaskedByTheGuardsOfEveryStage(t *testing.T) {
	policy := "[[input]]\nguard = 'secrets'\n" + words("tool_result", "redact", "acorn") + words("output", "redact", "oak") +
		words("tool_call", "redact", "elm") + words("input", "ask", "money")
	s := servertest.Start(t, policy+askRefunds+reviewers, nil)
	secret := "ghp_" + strings.Repeat("aB3dE6gH9", 4)
	id := askedID(t, s, refund("{}",
		said("user", "my money, key "+secret+", oak and elm"),
		`{"role":"assistant","tool_calls":[{"id":"c","type":"function","function":{"name":"find","arguments":"{\"q\":\"acorn\"}"}}]}`,
		`{"role":"tool","tool_call_id":"c","content":"an acorn"}`,
		// The cut falls inside the key.
		said("user", strings.Repeat("a ", 1015)+secret+strings.Repeat(" b", 100))), acme)
	shown := s.Do("GET /v1/approvals/"+id, "", ada).Want(t, 200, "need approval", "my money", "an [KEYWORD_").
		Lacks(t, "ghp_", "acorn", "oak", "elm", "sealed").Body
	if got, want := gjson.Get(shown, "turns.#.[role,tool]").Raw, `[["user"],["assistant","find"],["tool","find"],["user"]]`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	s.Do("GET /v1/approvals", "", ada).Lacks(t, "turns", "sealed")
}

func TestOnlyTheLatestTurnsAreShown(t *testing.T) {
	s := servertest.Start(t, askRefunds+reviewers, nil)
	for size, want := range map[int]string{1: "[12,88]", 50_000: "[7,93]"} {
		var messages []string
		for i := range 100 {
			messages = append(messages, said("user", fmt.Sprint("turn ", i, strings.Repeat("字", size))))
		}
		shown := s.Do("GET /v1/approvals/"+askedID(t, s, refund(fmt.Sprintf(`{"n":%d}`, size), messages...), acme), "", ada).Want(t, 200, "turn 99").Body
		if got := gjson.Get(shown, "[turns.#,turns_omitted]").Raw; got != want || len(shown) > 17<<10 {
			t.Errorf("got %s in %d bytes, want %s", got, len(shown), want)
		}
	}
}

func TestTurnsThatCannotBeMaskedAreNotShown(t *testing.T) {
	s := servertest.Start(t, "[[input]]\nguard = 'chatty'\naction = 'redact'\non_error = 'pass'\n"+askRefunds+reviewers, nil, chatty)
	id := askedID(t, s, refund("{}", said("user", "crash zebra"), said("user", "fine")), acme)
	s.Do("GET /v1/approvals/"+id, "", ada).Want(t, 200, "fine", `"turns_omitted":1`).Lacks(t, "zebra")
}

func TestRestoredValuesTurnsAndKeptRepliesRestEncrypted(t *testing.T) {
	folder := t.TempDir()
	policy := fmt.Sprintf("store.url = 'sqlite:%s'\n[[input]]\nguard = 'pii'\naction = 'redact'\nrestore = true\n", filepath.Join(folder, "state.db"))
	s := servertest.Start(t, policy+askRefunds+reviewers, servertest.Parrot)
	refused := s.Do(chat, input(`call refund {"to":"grace@acme-mail.com","why":"zebra"}`), acme).Want(t, 400)
	shown := s.Do("GET /v1/approvals/"+gjson.Get(refused.Body, "error.approval_id").String(), "", ada).Want(t, 200).Body
	subject, turns := gjson.Get(shown, "subject").Raw, gjson.Get(shown, "turns").Raw
	if !strings.Contains(subject, "grace@") || strings.Contains(turns, "grace@") || !strings.Contains(turns, "[EMAIL_") {
		t.Errorf("the reviewer sees %s", shown)
	}
	files, _ := filepath.Glob(filepath.Join(folder, "state.db*"))
	var stored []byte
	for _, file := range files {
		part, _ := os.ReadFile(file)
		stored = append(stored, part...)
	}
	servertest.Response{Body: string(stored)}.Want(t, 0, `"tenant":"acme"`).Lacks(t, "grace@", "zebra")
}
