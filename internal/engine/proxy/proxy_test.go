package proxy_test

import (
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestACleanExchangeIsForwardedByteForByte(t *testing.T) {
	request := `{ "x_new": [1.50, 9007199254740993], "messages": [{"role":"user","content":"h\u0069","x":{}}], "model":"m"}`
	reply := servertest.Completion(`{"index":0, "message":{"content":"h\u0069","x_new":1e2},"logprobs":{"content":[]},"x":true}`)
	var heard servertest.Buffer
	s := servertest.Start(t, words("input", "redact", "acorn")+words("output", "redact", "acorn"), func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintln(&heard, r.URL, r.Header.Get("Authorization"), r.Header.Get("X-Trace"))
		_, _ = io.Copy(&heard, r.Body)
		w.Header().Set("X-Request-Id", "r1")
		answers(reply)(w, r)
	})
	res := s.Do(chat+"?api-version=1", request, "Authorization: Bearer theirs", "X-Trace: t1").Want(t, 200)
	if want := "/v1/chat/completions?api-version=1 Bearer theirs t1\n" + request; heard.String() != want {
		t.Errorf("the upstream got %s, want %s", &heard, want)
	}
	if res.Body != reply || res.Header.Get("X-Upstream-Request-Id") != "r1" {
		t.Errorf("the client got %v", res)
	}
}

const toolTurn = `{"role":"user","content":"find it"},
	{"role":"assistant","tool_calls":[{"id":"c1","type":"function","function":{"name":"search","arguments":"{}"}}]},
	{"role":"tool","tool_call_id":"c1","content":"an acorn"}`

func TestARefusedRequestNeverReachesTheUpstream(t *testing.T) {
	for name, c := range map[string]struct {
		policy, request string
		status          int
		want            string
	}{
		"input":         {words("input", "block", "acorn"), say("an acorn", false), 400, `"message":"input guardrail: keyword in message 1"`},
		"streamed":      {words("input", "block", "acorn"), say("an acorn", true), 400, `"code":"guardrail_blocked"`},
		"trajectory":    {words("trajectory", "block", "acorn"), `{"messages":[` + toolTurn + `]}`, 400, `"stage":"trajectory"`},
		"tool result":   {words("tool_result", "block", "acorn", "tools = ['search']"), `{"messages":[` + toolTurn + `]}`, 400, `"stage":"tool_result"`},
		"legacy result": {words("tool_result", "block", "acorn"), `{"messages":[{"role":"function","name":"f","content":"acorn"}]}`, 400, "blocked"},
		"failure":       {"[[input]]\nguard = 'broken'", say("hi", true), 503, `"code":"guardrail_failed"`},
		"twice":         {words("input", "block", "acorn"), `{"messages":[],"mess\u0061ges":[{"role":"user","content":"acorn"}]}`, 400, "twice"},
		"letter case":   {words("input", "block", "acorn"), `{"messages":[],"Meſſages":[{"role":"user","content":"acorn"}]}`, 400, "did you mean"},
		"no messages":   {words("input", "block", "acorn"), `{"prompt":"acorn"}`, 400, "needs"},
		"two documents": {words("input", "block", "acorn"), `{"messages":[]}` + say("acorn", false), 400, "malformed"},
	} {
		t.Run(name, func(t *testing.T) {
			var heard servertest.Buffer
			servertest.Start(t, c.policy, overheard(&heard), broken).Do(chat, c.request).Want(t, c.status, c.want).Lacks(t, "acorn")
			if heard.String() != "" {
				t.Errorf("the upstream got %s", &heard)
			}
		})
	}
}

func TestToolResultsAreMaskedInEveryTurnByTheToolThatGaveThem(t *testing.T) {
	var heard servertest.Buffer
	s := servertest.Start(t, words("tool_result", "redact", "acorn", "tools = ['search']"), overheard(&heard))
	s.Do(chat, `{"messages":[`+toolTurn+","+strings.Replace(toolTurn, "search", "other", 1)+","+toolTurn+`]}`).Want(t, 200)
	got := gjson.Get(heard.String(), `messages.#(role=="tool")#.content`).Raw
	if want := `["an [KEYWORD]","an acorn","an [KEYWORD]"]`; got != want {
		t.Errorf("the upstream got %s, want %s", got, want)
	}
}

func TestEveryPlaceWhereAModelSpeaksIsChecked(t *testing.T) {
	for _, message := range []string{
		`"content":"an acorn"`,
		`"refusal":"an acorn"`,
		`"content":"ok","reasoning":"an acorn"`,
		`"reasoning_content":"an \u0061corn"`,
		`"content":[{"type":"thinking","thinking":[{"type":"text","text":"an acorn"}]}]`,
		`"content":[{"type":"new","words":"an acorn"}]`,
		`"reasoning_details":[{"type":"reasoning.summary","summary":"an acorn"}]`,
		`"thinking_blocks":[{"type":"thinking","thinking":"an acorn"}]`,
		`"audio":{"id":"a","transcript":"an acorn"}`,
		`"function_call":{"name":"f","arguments":"{\"q\":\"an acorn\"}"}`,
		`"tool_calls":[{"id":"1","function":{"name":"f","arguments":"{}"}},{"id":"2","function":{"name":"f","arguments":"{\"q\":\"an acorn\"}"}}]`,
		`"tool_calls":[{"id":"1","type":"custom","custom":{"name":"f","input":"an acorn"}}]`,
	} {
		upstream := func(w http.ResponseWriter, r *http.Request) {
			first, second := `{"index":0,"message":{"content":"fine"}}`, `{"index":1,"message":{`+message+`},"logprobs":{"content":[{"token":"acorn"}]}}`
			if body, _ := io.ReadAll(r.Body); gjson.GetBytes(body, "stream").Bool() {
				servertest.Send(w, strings.ReplaceAll(servertest.Chunk(first, second), `"message"`, `"delta"`), "[DONE]")
			} else {
				answers(servertest.Completion(first, second))(w, r)
			}
		}
		t.Run(message, func(t *testing.T) {
			masks := servertest.Start(t, words("output", "redact", "acorn")+words("tool_call", "redact", "acorn"), upstream)
			blocks := servertest.Start(t, words("output", "block", "acorn")+words("tool_call", "block", "acorn"), upstream)
			for _, stream := range []bool{false, true} {
				masks.Do(chat, say("hi", stream)).Want(t, 200, "an [KEYWORD]", "fine").Lacks(t, "corn")
				blocks.Do(chat, say("hi", stream)).Want(t, 400, "guardrail_blocked").Lacks(t, "corn")
			}
		})
	}
}

func TestAReplyThatCannotBeCheckedIsWithheld(t *testing.T) {
	for _, reply := range []string{
		`acorn`,
		`{"output":"acorn"}`,
		`{"choices":[{"text":"acorn"}]}`,
		`{"choices":[],"Choices":[{"message":{"content":"acorn"}}]}`,
		`{"choices":[{"message":{"content":"ok","content":"acorn"}}]}`,
		`{"choices":[{"message":{"Content":"acorn"}}]}`,
		`{"choices":[{"message":{"tool_calls":[{"name":"f","arguments":"acorn","function":{"name":"f","arguments":"{}"}}]}}]}`,
	} {
		s := servertest.Start(t, words("output", "redact", "acorn")+words("tool_call", "redact", "acorn"), answers(reply))
		s.Do(chat, say("hi", false)).Want(t, 502, "upstream_error").Lacks(t, "acorn")
	}
}

func TestSpeechIsBlockedWhereItsTranscriptWouldBeMasked(t *testing.T) {
	s := servertest.Start(t, words("output", "redact", "acorn"), answers(`{"choices":[{"message":{"audio":{"data":"AAAA","transcript":"acorn"}}}]}`))
	s.Do(chat, say("hi", false)).Want(t, 400, "audio cannot be masked").Lacks(t, "AAAA")
	if got := gjson.Get(s.Audit.String(), "..#.event").Raw; got != `["redact","block"]` {
		t.Errorf("the audit log has %s", got)
	}
}

func TestACompressedReplyIsCheckedOrRefused(t *testing.T) {
	s := servertest.Start(t, words("output", "redact", "acorn"), func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Encoding", r.URL.RawQuery)
		zipped := gzip.NewWriter(w)
		fmt.Fprint(zipped, `{"choices":[{"message":{"content":"acorn"}}]}`)
		_ = zipped.Close()
	})
	s.Do(chat+"?gzip", say("hi", false), "Accept-Encoding: br, gzip").Want(t, 200, "[KEYWORD]")
	s.Do(chat+"?br", say("hi", false)).Want(t, 502)
	s.Do(chat, say("hi", false), "Content-Encoding: gzip").Want(t, 415)
}

func TestUpstreamErrorsKeepTheirStatusAndBody(t *testing.T) {
	s := servertest.Start(t, words("output", "block", "acorn"), func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Retry-After", "7")
		http.Error(w, "slow down", http.StatusTooManyRequests)
	})
	bothWays(t, func(t *testing.T, stream bool) {
		if res := s.Do(chat, say("hi", stream)).Want(t, 429); res.Body != "slow down\n" || res.Header.Get("Retry-After") != "7" {
			t.Errorf("got %v", res)
		}
	})
}

func TestARedirectIsNotHandedToTheClient(t *testing.T) {
	s := servertest.Start(t, words("input", "redact", "acorn"), func(w http.ResponseWriter, r *http.Request) {
		http.Redirect(w, r, "http://"+r.Host+"/elsewhere", http.StatusTemporaryRedirect)
	})
	s.Do(chat, say("acorn", false)).Want(t, 502, "redirect")
}

func TestASilentUpstreamTimesOut(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\nupstream_timeout = '20ms'", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		<-r.Context().Done()
	})
	s.Do(chat, say("hi", false)).Want(t, 504, "upstream_timeout")
}

func TestAnUpstreamMayTakeLongerThanAClientMay(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\nclient_timeout = '1s'", func(w http.ResponseWriter, r *http.Request) {
		time.Sleep(1100 * time.Millisecond)
		servertest.Parrot(w, r)
	})
	s.Do(chat, say("hello", false)).Want(t, 200, "hello")
}

func TestOnlyRoutesWithoutTextPassThrough(t *testing.T) {
	var heard servertest.Buffer
	s := servertest.Start(t, words("input", "block", "acorn"), func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(&heard, r.URL.Path, " ")
		servertest.Parrot(w, r)
	})
	s.Do("GET /v1/models", "").Want(t, 200, `"list"`)
	s.Do("GET /v1/models/org/name", "").Want(t, 200)
	s.Do("GET /v1/models/%2e%2e%2ffiles", "").Want(t, 400)
	s.Do("GET /v1/chat/completions", "").Want(t, 405)
	for _, path := range []string{"/v1/completions", "/v1/files", "/v1/chat/completions/1", "/chat/completions"} {
		s.Do("POST "+path, say("acorn", false)).Want(t, 404, "unsupported_route")
	}
	if want := "/v1/models /v1/models/org/name "; heard.String() != want {
		t.Errorf("the upstream got %q, want %q", &heard, want)
	}
}

func TestAPolicysReplyIsAnOrdinaryCompletion(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn", "reply = 'Not that.'")+words("output", "block", "nut", "reply = 'No \"nuts\".'"), servertest.Parrot)
	bothWays(t, func(t *testing.T, stream bool) {
		join(s.Do(chat, say("acorn", stream)).Want(t, 200)).want(t, "0.role", "assistant", "0.content", "Not that.", "0.finish", "stop")
		join(s.Do(chat, say("a nut", stream)).Want(t, 200)).want(t, "0.role", "assistant", "0.content", `No "nuts".`, "0.finish", "stop", "usage", "7")
	})
}

func TestACallThatNeedsApprovalIsWithheldUntilItHasOne(t *testing.T) {
	policy := words("tool_call", "ask", "acorn") + "[server]\napprover_key = 'boss'"
	bothWays(t, func(t *testing.T, stream bool) {
		s := servertest.Start(t, policy, servertest.Parrot)
		request := say(`call plant {"seed":"acorn"}`, stream)
		id := gjson.Get(s.Do(chat, request).Want(t, 400, "guardrail_approval_required").Lacks(t, "plant").Body, "error.approval_id").String()
		s.Do("POST /v1/approvals/"+id+"/approve", "", "Authorization: Bearer boss").Want(t, 200)
		join(s.Do(chat, request).Want(t, 200)).want(t, "0.call0", `plant{"seed":"acorn"}`, "0.finish", "tool_calls")
		s.Do(chat, request).Want(t, 400, "guardrail_approval_required")
	})
}

func TestParallelCallsAskForAllTheirApprovalsAtOnce(t *testing.T) {
	s := servertest.Start(t, words("tool_call", "ask", "acorn")+"[server]\napprover_key = 'boss'", answers(`{"choices":[{"message":{"tool_calls":[
		{"function":{"name":"dig","arguments":"acorn"}}, {"function":{"name":"plant","arguments":"acorn"}}]}}]}`))
	for _, id := range gjson.Get(s.Do(chat, say("hi", false)).Want(t, 400).Body, "error.approval_ids").Array() {
		s.Do("POST /v1/approvals/"+id.String()+"/approve", "", "Authorization: Bearer boss").Want(t, 200)
	}
	s.Do(chat, say("hi", false)).Want(t, 200, "dig", "plant")
}

func TestAGuardCanBeLimitedToTheAnswerOrByTheCallersContext(t *testing.T) {
	s := servertest.Start(t, `[[output]]
		guard = "regex"
		config = { require = ["Source:"] }
		when = { "/context/deps/proxy/field" = "content" }
		`+words("input", "block", "acorn", `when = { "/context/deps/plan" = "free" }`),
		answers(`{"choices":[{"message":{"reasoning":"hmm","content":"Source: me"}}]}`))
	s.Do(chat, say("acorn", false)).Want(t, 200, "hmm")
	s.Do(chat, say("acorn", false), `Guardrail-Context: {"deps":{"plan":"free"}}`).Want(t, 400, "guardrail_blocked")
	s.Do(chat, say("acorn", false), `Guardrail-Context: {"turn":"one"}`).Want(t, 400, "Guardrail-Context header")
}

func TestAnEmptyAnswerIsStillAnAnswer(t *testing.T) {
	s := servertest.Start(t, "[[output]]\nguard = 'regex'\nconfig = { require = ['Source:'] }", servertest.Parrot)
	bothWays(t, func(t *testing.T, stream bool) {
		s.Do(chat, say("", stream)).Want(t, 400, "guardrail_blocked")
		s.Do(chat, say("call search {}", stream)).Want(t, 200, "search")
	})
}
