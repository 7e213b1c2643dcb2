package proxy_test

import (
	"bufio"
	"fmt"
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

const boss = "Authorization: Bearer boss"

// callList is a list of calls to the named tools.
func callList(names ...string) string {
	var calls []string
	for i, name := range names {
		calls = append(calls, fmt.Sprintf(`{"index":%d,"id":"c%[1]d","type":"function","function":{"name":%q,"arguments":"{}"}}`, i, name))
	}
	return "[" + strings.Join(calls, ",") + "]"
}

// replies answers with one message, whole or in one chunk.
func replies(message func(r *http.Request) string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		if gjson.GetBytes(body, "stream").Bool() {
			servertest.Send(w, append([]string{servertest.Delta(message(r))}, servertest.Ending("stop")...)...)
		} else {
			answers(servertest.Completion(`{"index":0,"message":`+message(r)+`}`))(w, r)
		}
	}
}

func always(message string) http.HandlerFunc {
	return replies(func(*http.Request) string { return message })
}

// calling calls the tools that the query names.
var calling = replies(func(r *http.Request) string {
	return `{"tool_calls":` + callList(strings.Split(r.URL.RawQuery, ",")...) + `}`
})

func TestACallIsJudgedWithTheOthersOfItsReply(t *testing.T) {
	budget := servertest.Start(t, "[[tool_call]]\nguard = 'budget'\nconfig = { max_tool_calls = 2 }", calling)
	flow := servertest.Start(t, `[[tool_call]]
		guard = "flow"
		[tool_call.config]
		start = "clean"
		transitions = [{ tools = ["read_secret"], to = "tainted" }]
		rules = [{ tools = ["send"], only_in = ["clean"] }]`, calling)
	bothWays(t, func(t *testing.T, stream bool) {
		budget.Do(chat+"?a,b", say("hi", stream)).Want(t, 200)
		budget.Do(chat+"?a,b,c", say("hi", stream)).Want(t, 400, "max_tool_calls")
		flow.Do(chat+"?send", say("hi", stream)).Want(t, 200)
		flow.Do(chat+"?send,read_secret", say("hi", stream)).Want(t, 400, "guardrail_blocked")
	})
}

func TestARefusedReplySpendsNoLimitAndNoApproval(t *testing.T) {
	policy := `[server]
		approver_key = "boss"
		[[tool_call]]
		guard = "rate_limit"
		tools = ["pay"]
		config = { limit = 1, window = "1h" }
		[[tool_call]]
		guard = "tools"
		config = { deny = ["wipe"], ask = ["pay"] }`
	bothWays(t, func(t *testing.T, stream bool) {
		s := servertest.Start(t, policy, calling)
		id := gjson.Get(s.Do(chat+"?pay", say("hi", stream)).Want(t, 400).Body, "error.approval_id").String()
		s.Do("POST /v1/approvals/"+id+"/approve", "", boss).Want(t, 200)
		s.Do(chat+"?pay,wipe", say("hi", stream)).Want(t, 400, "guardrail_blocked")
		s.Do(chat+"?pay", say("hi", stream)).Want(t, 200, "pay")

		res := s.Do(chat+"?pay", say("hi", stream)).Want(t, 429, "guardrail_blocked")
		if wait, retry := res.Header.Get("Retry-After"), res.Header.Get("X-Should-Retry"); wait < "3500" || wait > "3600" || retry != "false" {
			t.Errorf("Retry-After is %q, and X-Should-Retry %q", wait, retry)
		}
	})
}

const laterTurn = `,{"role":"assistant","content":"found"},{"role":"user","content":"thanks"}`

func TestAnOldResultIsMaskedAgainButNotCountedAskedOrLogged(t *testing.T) {
	var heard servertest.Buffer
	s := servertest.Start(t, "[server]\napprover_key = 'boss'\n[[tool_result]]\nguard = 'rate_limit'\nconfig = { limit = 1, window = '1h' }\n"+
		words("tool_result", "ask", "an")+words("tool_result", "redact", "acorn"), overheard(&heard))
	first, later := `{"messages":[`+toolTurn+`]}`, `{"messages":[`+toolTurn+laterTurn+`]}`
	id := gjson.Get(s.Do(chat, first).Want(t, 400, "approval_required").Body, "error.approval_id").String()
	// Talking on is no way round the approver.
	s.Do(chat, later).Want(t, 400, id)
	s.Do("POST /v1/approvals/"+id+"/approve", "", boss).Want(t, 200)
	s.Do(chat, first).Want(t, 200)
	logged := s.Audit.String()
	for range 3 {
		s.Do(chat, later).Want(t, 200)
	}
	if s.Audit.String() != logged || strings.Contains(heard.String(), "acorn") {
		t.Errorf("the audit log gained %s, and the upstream got %s", strings.TrimPrefix(s.Audit.String(), logged), &heard)
	}
}

func TestAThousandParallelResultsPass(t *testing.T) {
	messages := []string{`{"role":"assistant","tool_calls":` + callList(strings.Fields(strings.Repeat("read ", 1000))...) + `}`}
	for i := range 1000 {
		messages = append(messages, fmt.Sprintf(`{"role":"tool","tool_call_id":"c%d","content":"an acorn %s"}`, i, strings.Repeat(filler, 4)))
	}
	s := servertest.Start(t, words("tool_result", "redact", "acorn"), servertest.Parrot)
	s.Do(chat, `{"messages":[`+strings.Join(messages, ",")+`]}`).Want(t, 200, "an [KEYWORD]")
}

func TestScopeAllMasksTheRestOfTheRequest(t *testing.T) {
	const request = `{"model":"acorn","messages":[{"role":"user","name":"acorn","content":"hi"}],"user":"acorn","metadata":{"id":"acorn"},
		"prediction":{"type":"content","content":"acorn"},"x_new":{"deep":["acorn"]},
		"tools":[{"type":"function","function":{"name":"acorn","description":"acorn","parameters":{"properties":{"q":{"enum":["acorn"],"maximum":7}}}}}]}`
	for scope, left := range map[string]int{"conversation": 8, "all": 2} {
		var heard servertest.Buffer
		servertest.Start(t, words("input", "redact", "acorn", "scope = "+quote(scope)), overheard(&heard)).Do(chat, request).Want(t, 200)
		if got := heard.String(); strings.Count(got, "acorn") != left || !strings.Contains(got, `"model":"acorn"`) || !strings.Contains(got, `"function":{"name":"acorn"`) {
			t.Errorf("with the scope %s the upstream got %s", scope, got)
		}
	}
}

func TestTextInAnyFieldOfAReplyIsChecked(t *testing.T) {
	for _, message := range []string{
		`"content":"ok","reasoning_text":"an acorn"`,
		`"content":"ok","x_new":{"deep":["an acorn"]}`,
		`"content":"ok","annotations":[{"type":"url_citation","url_citation":{"title":"an acorn"}}]`,
		`"content":[{"type":"text","text":"ok","citations":[{"cited_text":"an acorn"}]}]`,
		`"tool_calls":[{"id":"1","name":"f","args":{"q":"an acorn"}}]`,
	} {
		t.Run(message, func(t *testing.T) {
			masks := servertest.Start(t, words("output", "redact", "acorn")+words("tool_call", "redact", "acorn"), always("{"+message+"}"))
			blocks := servertest.Start(t, words("output", "block", "acorn")+words("tool_call", "block", "acorn"), always("{"+message+"}"))
			for _, stream := range []bool{false, true} {
				masks.Do(chat, say("hi", stream)).Want(t, 200, "an [KEYWORD]").Lacks(t, "corn")
				blocks.Do(chat, say("hi", stream)).Want(t, 400).Lacks(t, "corn")
			}
		})
	}
}

func TestTextBesideTheChoicesIsMasked(t *testing.T) {
	const chunk = `{"id":"1","citations":["an acorn"],"choices":[{"delta":{"content":"ok","x_new":%q},"note":"an acorn"}]}`
	upstream := ended(fmt.Sprintf(chunk, "an ac"), fmt.Sprintf(chunk, "orn"))
	servertest.Start(t, words("output", "redact", "acorn"), upstream).Do(chat, say("hi", true)).
		Want(t, 200, `"citations":["an [KEYWORD]"]`, `"x_new":"an [KEYWORD]"`, `"note":"an [KEYWORD]"`).Lacks(t, "an ac")
}

func TestAnUpstreamsErrorIsCheckedAndKeepsItsStatus(t *testing.T) {
	const failure = `{"error":{"message":"no acorn","code":429}}`
	for name, upstream := range map[string]http.HandlerFunc{
		"JSON":           func(w http.ResponseWriter, _ *http.Request) { http.Error(w, failure, http.StatusTooManyRequests) },
		"text":           func(w http.ResponseWriter, _ *http.Request) { http.Error(w, "no acorn", http.StatusTooManyRequests) },
		"opens a stream": streams(servertest.Delta(`{"role":"assistant","content":""}`), failure),
	} {
		t.Run(name, func(t *testing.T) {
			servertest.Start(t, words("output", "redact", "acorn"), upstream).Do(chat, say("hi", true)).Want(t, 429, "no [KEYWORD]")
			servertest.Start(t, words("output", "block", "acorn"), upstream).Do(chat, say("hi", true)).Want(t, 429, "withheld").Lacks(t, "acorn")
		})
	}
}

func TestSignedThinkingGoesUpstreamAsItCame(t *testing.T) {
	const thinking = `{"type":"thinking","thinking":"an \u0061corn","signature":"c2ln"}`
	var heard servertest.Buffer
	s := servertest.Start(t, words("input", "redact", "acorn"), overheard(&heard))
	s.Do(chat, `{"messages":[{"role":"assistant","content":"acorn","thinking_blocks":[`+thinking+`]},{"role":"user","content":[`+thinking+`]}]}`).Want(t, 200)
	if got := heard.String(); strings.Count(got, thinking) != 1 || strings.Count(got, "[KEYWORD]") != 2 {
		t.Errorf("only the assistant's thinking is sealed, but the upstream got %s", got)
	}
}

func TestWhatIsHeldIsNotSentInAChunkThatClientsDrop(t *testing.T) {
	const annotation = `{"id":"","object":"","created":0,"model":"","choices":[{"index":0,"content_filter_results":{"hate":{"severity":"safe"}}}]}`
	upstream := streams(annotation, text("an acorn"), servertest.Delta(`{"tool_calls":`+callList("dig")+`}`), servertest.Ending("stop")[0], annotation, "[DONE]")
	res := servertest.Start(t, words("output", "redact", "acorn"), upstream).Do(chat, say("hi", true)).Want(t, 200, "content_filter_results")
	kept := ""
	for event := range strings.SplitAfterSeq(res.Body, "\n\n") {
		if !strings.Contains(event, `"object":""`) {
			kept += event
		}
	}
	res.Body = kept
	join(res).want(t, "0.role", "assistant", "0.content", "an [KEYWORD]", "0.call0", "dig{}", "0.finish", "stop")
}

func TestAllReasoningComesBeforeTheAnswer(t *testing.T) {
	thought := servertest.Delta(`{"reasoning_content":` + quote(filler+"an acorn") + `}`)
	for _, policy := range []string{words("output", "redact", "acorn"), "[[output]]\nguard = 'regex'\naction = 'redact'\nconfig = { deny = ['acorn'] }"} {
		s := servertest.Start(t, policy, ended(thought, text(filler), text(filler)))
		res := s.Do(chat, say("hi", true))
		end, start := strings.LastIndex(res.Body, `"reasoning_content"`), strings.Index(res.Body, `"content"`)
		if !strings.Contains(res.Body[end:max(end, start)], "\n\n") || strings.Count(s.Audit.String(), "\n") != 1 {
			t.Errorf("the stream is %s, and the audit log %s", res.Body, &s.Audit)
		}
	}
}

func TestAKeepAliveIsSentWhileTheUpstreamIsSilent(t *testing.T) {
	pinged := make(chan struct{})
	model := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		select {
		case <-pinged:
			ended(text("at last"))(w, r)
		case <-r.Context().Done():
		}
	}))
	defer model.Close()
	s, err := servertest.TryStart(t, words("output", "block", "acorn"), server.Config{Upstream: model.URL + "/v1", KeepAlive: time.Millisecond})
	if err != nil {
		t.Fatal(err)
	}
	res := s.Open(chat, say("hi", true))
	defer res.Body.Close()
	body := bufio.NewReader(res.Body)
	first, _ := body.ReadString('\n')
	close(pinged)
	if rest, _ := io.ReadAll(body); first != ":\n" || !strings.Contains(string(rest), "at last") {
		t.Errorf("got %q and then %q", first, rest)
	}
}

func TestARequirementJudgesOnlyTheAnswer(t *testing.T) {
	for _, policy := range []string{
		"[[output]]\nguard = 'json_schema'\nconfig = { schema = { type = 'object' } }",
		"[[output]]\nguard = 'regex'\nconfig = { require = ['[{]'] }",
		"[[output]]\nguard = 'length'\nconfig = { max_chars = 2 }",
	} {
		for message, status := range map[string]int{
			`{"content":"Let me look.","tool_calls":` + callList("search") + `}`:  200,
			`{"reasoning":"Let me think.","content":"{}","x_new":"more words"}`:   200,
			`{"content":[{"type":"text","text":"{"},{"type":"text","text":"}"}]}`: 200,
			`{"content":"Just words."}`: 400,
		} {
			s := servertest.Start(t, policy, always(message))
			s.Do(chat, say("hi", false)).Want(t, status)
			s.Do(chat, say("hi", true)).Want(t, status)
		}
	}
}

func TestAFailingGuardTellsTheClientNotToRetry(t *testing.T) {
	res := servertest.Start(t, "[[output]]\nguard = 'broken'", servertest.Parrot, broken).Do(chat, say("hi", false)).Want(t, 503)
	if res.Header.Get("X-Should-Retry") != "false" {
		t.Errorf("the header is %v", res.Header)
	}
}

func TestTokensAddUpOverARun(t *testing.T) {
	bothWays(t, func(t *testing.T, stream bool) {
		s := servertest.Start(t, "[[trajectory]]\nguard = 'budget'\nconfig = { max_total_tokens = 10 }", servertest.Parrot)
		const run = `Guardrail-Context: {"run_id":"r"}`
		s.Do(chat, say("hi", stream), run).Want(t, 200)
		s.Do(chat, say("hi", stream), run).Want(t, 200)
		s.Do(chat, say("hi", stream), run).Want(t, 400, "14 is over max_total_tokens")
		s.Do(chat, say("hi", stream), `Guardrail-Context: {"run_id":"r","tenant":"another"}`).Want(t, 200)
	})
}

func TestAStreamWithoutUsageStillMeetsTheBudget(t *testing.T) {
	const policy = "[[output]]\nguard = 'budget'\nconfig = { max_output_tokens = 20 }"
	var heard servertest.Buffer
	servertest.Start(t, policy, overheard(&heard)).Do(chat, say("hi", true)).Want(t, 200).Lacks(t, "usage")
	if !gjson.Get(heard.String(), "stream_options.include_usage").Bool() {
		t.Errorf("the upstream got %s", &heard)
	}
	servertest.Start(t, policy, streams(text(filler), "[DONE]")).Do(chat, say("hi", true)).Want(t, 400, "max_output_tokens")
}
