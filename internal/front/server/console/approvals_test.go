package console_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const (
	askAboutRefunds = "\n[[tool_call]]\nguard = 'tools'\nconfig = { ask = ['refund*'] }\n"
	reviewers       = keys + "[[server.reviewers]]\nname = 'ada'\nkey = 'ada-key'\ntenants = ['acme']\n"
)

func refund(arguments string) string {
	return `{"stage":"tool_call","tool":{"name":"refund","arguments":` + arguments + `}}`
}

// review opens an approval by its link, as ada.
func review(t *testing.T, s *servertest.Server, response servertest.Response) page {
	t.Helper()
	p := browse(t, s.URL+"/#approvals/"+gjson.Get(response.Body, "approval_id").String())
	p.giveKey("ada-key")
	p.shows("#status", "pending")
	return p
}

func TestACallThatAReviewerApprovesRunsOnce(t *testing.T) {
	var asked atomic.Int32
	s := servertest.Start(t, words("input", "redact", "acorn")+askAboutRefunds+reviewers, func(w http.ResponseWriter, r *http.Request) {
		asked.Add(1)
		servertest.Parrot(w, r)
	})
	const request = `{"messages":[{"role":"user","content":"my acorn broke"},{"role":"assistant","content":"Sorry."},
		{"role":"user","content":"call refund {\"order\":1182}"}]}`
	s.Do(chat, request, acme).Lacks(t, "tool_calls")
	s.Do(check, `{"context":{"tenant":"globex"},`+refund("{}")[1:], gateway).Want(t, 200, `"verdict":"ask"`)

	p := browse(t, s.URL+"/#approvals")
	p.giveKey("acme-key")
	p.shows("#key-need", "That key does not open this page. Approvals need a reviewer's key.")
	p.giveKey("ada-key")
	p.shows("#waiting strong, #reviewer", "refund|You review as ada, for acme.")
	p.click("#waiting a")
	p.shows("#reason", `tools: tools that match "refund*" need approval`)
	p.shows("#arguments > *", "order|1182")
	p.shows("#turns > :nth-child(-n+4)", "user|my [KEYWORD] broke|assistant|Sorry.")
	p.enter("#note", "已核实")
	p.click("#approve")
	p.shows("#waiting, #status, #given-note, #approve", "Nothing waits for approval.|approved|Note: 已核实")

	s.Do(chat, request, acme).Want(t, 200, `"name":"refund"`, "1182")
	p.shows("#status", "used")
	if asked.Load() != 1 {
		t.Errorf("the model was asked %d times", asked.Load())
	}
	s.Do(chat, request, acme).Lacks(t, "tool_calls")
	p.shows("#waiting strong", "refund")
	lines := gjson.Get(s.Audit.String(), `..#(reviewer=="ada")#`)
	if got := lines.Get("#.event").Raw; got != `["approved","approval_used"]` || len(lines.Get("#.request_id").Array()) != 2 {
		t.Errorf("the reviewer's lines are %s", lines.Raw)
	}
}

func TestARejectedCallStaysRefused(t *testing.T) {
	s := servertest.Start(t, askAboutRefunds+reviewers, nil)
	p := review(t, s, s.Do(check, refund("{}"), acme))
	p.click("#reject")
	p.shows("#status", "rejected")
	s.Do(check, refund("{}"), acme).Want(t, 200, `"verdict":"block"`)
}

func TestAnApprovalThatAnotherReviewerSettlesLosesItsButtons(t *testing.T) {
	s := servertest.Start(t, askAboutRefunds+reviewers, nil)
	asked := s.Do(check, refund("{}"), acme)
	p := review(t, s, asked)
	s.Do("POST /v1/approvals/"+gjson.Get(asked.Body, "approval_id").String()+"/reject", "", "Authorization: Bearer boss-key").Want(t, 200)
	p.shows("#status, #approve", "rejected")
}

func TestAToolsArgumentsAreShownAsTheTextThatTheyAre(t *testing.T) {
	s := servertest.Start(t, askAboutRefunds+reviewers, nil)
	quoted := servertest.Quote(markup)
	arguments := `{` + quoted + `:` + quoted + `,"account":9007199254740993,"file":"a\u202etxt.exe","list":["<b>"]}`
	for _, given := range []string{arguments, servertest.Quote(strings.Replace(arguments, "{", "{ ", 1))} {
		p := review(t, s, s.Do(check, `{"messages":[{"role":"user","content":`+quoted+`}],"stage":"tool_call",`+
			`"tool":{"name":"refund<b>","arguments":`+given+`}}`, acme))
		p.shows("#arguments > *", markup+"|"+markup+"|account|9007199254740993|file|a⟨U+202E⟩txt.exe|list|[\n  \"<b>\"\n]")
		p.shows("#approval h2, #turns dd", "refund<b>|"+markup)
		p.onPhone()
		p.fitsItsWidth()
		p.enter("#note", markup)
		p.click("#approve")
		p.shows("#given-note", "Note: "+markup)
		p.hasNoMarkup()
		s.Do(check, `{"stage":"tool_call","tool":{"name":"refund<b>","arguments":`+given+`}}`, acme).Want(t, 200, `"verdict":"pass"`)
	}
}

func TestAnAnswerWithANameIsShownWholeAndNotAsACall(t *testing.T) {
	s := servertest.Start(t, words("output", "ask", "wire")+reviewers, nil)
	p := review(t, s, s.Do(check, `{"stage":"output","output":{"name":"Bob","type":"wire","id":"acct-666"}}`, acme))
	p.shows("#waiting strong, #approval h2", "output|output")
	p.shows("#approval pre", "{\n  \"name\": \"Bob\",\n  \"type\": \"wire\",\n  \"id\": \"acct-666\"\n}")
}

func TestAStringArgumentCannotBeTakenForAnotherValue(t *testing.T) {
	s := servertest.Start(t, askAboutRefunds+reviewers, nil)
	p := review(t, s, s.Do(check, refund(`{"a":false,"b":"false","c":"5","d":"","e":"/tmp ","f":"退款 5"}`), acme))
	p.shows("#arguments dd", `false|"false"|"5"|""|"/tmp "|退款 5`)
}

func TestAResultThatCameWithoutArgumentsIsShownWithNone(t *testing.T) {
	s := servertest.Start(t, words("tool_result", "ask", "机密")+reviewers, nil)
	p := review(t, s, s.Do(check, `{"stage":"tool_result","tool":{"name":"read","result":"机密"}}`, acme))
	p.shows("#approval :is(h2, h3, pre)", "read|result|机密")
}

func TestTheListTellsCallsOfOneToolApartByTheirArguments(t *testing.T) {
	s := servertest.Start(t, askAboutRefunds+reviewers, nil)
	s.Do(check, refund(`"{\"account\": 9007199254740993}"`), acme)
	p := review(t, s, s.Do(check, refund(`{"why":"`+strings.Repeat("坏", 500)+`"}`), acme))
	p.waitFor(visible(".gist")+`.map((e) => e.textContent).sort().join("|")`, `{"account":9007199254740993}|{"why":"`+strings.Repeat("坏", 192))
	p.onPhone()
	p.fitsItsWidth()
}
