package proxy_test

import (
	"bufio"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func text(s string) string { return servertest.Delta(`{"content":` + quote(s) + `}`) }

func ended(events ...string) http.HandlerFunc {
	return streams(slices.Concat(events, servertest.Ending("stop"))...)
}

var filler = strings.Repeat("so far so good. ", 8)

// pausing streams filler, and the rest only once the client has seen some of it, so a held stream would never end.
func pausing(t *testing.T, policy string, between func(*servertest.Server), rest ...string) servertest.Response {
	seen := make(chan struct{})
	s := servertest.Start(t, policy+"[server]\nupstream_timeout = '1m'", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		servertest.Send(w, text(filler))
		select {
		case <-seen:
			servertest.Send(w, rest...)
		case <-r.Context().Done():
			t.Error("no text flowed")
		}
		if !slices.Contains(rest, "[DONE]") {
			<-r.Context().Done()
		}
	})
	res := s.Open(chat, say("hi", true))
	defer res.Body.Close()
	body := bufio.NewReader(res.Body)
	first, _ := body.ReadString('\n')
	if between != nil {
		between(s)
	}
	close(seen)
	others, _ := io.ReadAll(body)
	return servertest.Response{Status: res.StatusCode, Header: res.Header, Body: first + string(others)}.Want(t, 200, "so far")
}

func TestTextFlowsPastLocalGuardsAndOnesThatCannotStopIt(t *testing.T) {
	policy := words("output", "redact", "acorn") + `
		[[output]]
		guard = "length"
		action = "log"
		config = { max_chars = 1 }
		[[output]]
		guard = "length"
		when = { "/context/tenant" = "another" }
		config = { max_chars = 1 }
	`
	res := pausing(t, policy, nil, slices.Concat([]string{text("an ac"), text("orn")}, servertest.Ending("stop"))...)
	join(res.Want(t, 200, "[DONE]")).want(t, "0.role", "assistant", "0.content", filler+"an [KEYWORD]", "0.finish", "stop", "usage", "7")
}

func TestABlockInMidStreamIsAnErrorEventAndEndsTheUpstream(t *testing.T) {
	res := pausing(t, words("output", "block", "acorn"), nil, text("an ac"), text("orn "+filler))
	join(res.Lacks(t, "an ac", "[DONE]")).want(t, "error", "guardrail_blocked", "0.finish", "")
}

func TestAReplyInMidStreamEndsTheCompletion(t *testing.T) {
	res := pausing(t, words("output", "block", "acorn", "reply = 'Stop.'"), nil, text("an acorn "+filler))
	join(res.Want(t, 200, `"\n\nStop."`, "[DONE]").Lacks(t, "acorn")).want(t, "error", "", "0.role", "assistant", "0.finish", "stop")
}

func TestAStreamKeepsThePolicyThatItBeganWith(t *testing.T) {
	res := pausing(t, words("output", "redact", "acorn"), func(s *servertest.Server) {
		s.Edit(words("output", "redact", "good"))
		if err := s.Reload(t.Context()); err != nil {
			t.Error(err)
		}
	}, text("acorn "+filler), "[DONE]")
	join(res).want(t, "0.content", filler+"[KEYWORD] "+filler)
}

func TestTextIsHeldToTheEndWhereAVerdictCanDependOnAllOfIt(t *testing.T) {
	for name, c := range map[string]struct{ policy, first, last string }{
		"no reach":       {"[[output]]\nguard = 'regex'\nconfig = { deny = ['(?s)so far.*acorn'] }", filler, "acorn"},
		"when on output": {words("output", "block", "good", `when = { "/output" = `+quote(filler+"!")+" }"), filler, "!"},
		"when on usage":  {words("output", "block", "good", `when = { "/context/usage/output_tokens" = 4 }`), filler, "!"},
		"JSON":           {words("output", "block", "acorn"), ` {"a":"\u0061corn ` + filler, `"}`},
	} {
		t.Run(name, func(t *testing.T) {
			servertest.Start(t, c.policy, ended(text(c.first), text(c.last))).Do(chat, say("hi", true)).Want(t, 400).Lacks(t, "so far")
		})
	}
}

func TestPaddingCannotPushHalfAMatchOutOfTheHoldBack(t *testing.T) {
	for _, pad := range []string{" ", "\n", "\u200b", "\u3000", "\ufe0f", "\u3164", "\x1b[1;31m"} {
		events := slices.Concat([]string{text(filler + "golden ")}, slices.Repeat([]string{text(strings.Repeat(pad, 50))}, 40), []string{text("acorn")})
		res := servertest.Start(t, words("output", "redact", "golden acorn"), ended(events...)).Do(chat, say("hi", true))
		join(res.Lacks(t, "gold")).want(t, "0.content", filler+"[KEYWORD]")
	}
}

func TestAColourCodeSplitOverChunksHidesNothing(t *testing.T) {
	events := []string{text(filler + "ac")}
	for _, c := range "\x1b[38;2;255;128;100;48;2;100;100;100morn " + filler {
		events = append(events, text(string(c)))
	}
	res := servertest.Start(t, words("output", "redact", "acorn"), ended(events...)).Do(chat, say("hi", true))
	join(res).want(t, "0.content", filler+"[KEYWORD] "+filler)
}

func TestAStreamThatBreaksOffIsStillChecked(t *testing.T) {
	halfCall := servertest.Delta(`{"tool_calls":[{"index":0,"function":{"name":"dig","arguments":"{\"de"}}]}`)
	for name, c := range map[string]struct{ last, code string }{
		"silently":      {"", "upstream_error"},
		"in mid-event":  {`{"choices":[{"delta":{"content":"acorn`, "upstream_error"},
		"with an error": {`{"error":{"message":"overloaded","code":"theirs"}}`, "theirs"},
	} {
		t.Run(name, func(t *testing.T) {
			upstream := streams(text("an ac"), text("orn"), halfCall, c.last)
			res := servertest.Start(t, words("output", "redact", "acorn"), upstream).Do(chat, say("hi", true))
			join(res.Lacks(t, "acorn", "dig", "[DONE]")).want(t, "0.content", "an [KEYWORD]", "error", c.code)
			servertest.Start(t, words("output", "block", "acorn"), upstream).Do(chat, say("hi", true)).Want(t, 400, "guardrail_blocked")
		})
	}
}

func TestAFindingInAStreamIsRecordedOnce(t *testing.T) {
	s := servertest.Start(t, words("output", "redact", "acorn"), servertest.Parrot)
	s.Do(chat, say("acorn "+filler+filler, true)).Want(t, 200, "[KEYWORD]")
	if audit := s.Audit.String(); strings.Count(audit, "\n") != 1 {
		t.Errorf("the audit log is %s", audit)
	}
	s.Do("GET /metrics", "").Want(t, 200, `guardrail_guard_runs_total{effect="redact",guard="keywords",stage="output"} 1`+"\n").Lacks(t, `effect="pass"`)
}

func TestStreamsAreJoinedAsServersReallySendThem(t *testing.T) {
	call := func(fields string) string { return servertest.Delta(`{"tool_calls":[{` + fields + `}]}`) }
	for name, c := range map[string]struct {
		events []string
		want   string
	}{
		"a surrogate pair in two deltas": {
			[]string{servertest.Delta(`{"content":"\ud83d"}`), servertest.Delta(`{"content":"\ude00 ` + filler + `"}`)}, "😀"},
		"calls without an index": {
			[]string{call(`"id":"a","function":{"name":"f","arguments":"{"}`), call(`"function":{"arguments":"}"}`), call(`"id":"b","function":{"name":"f","arguments":"[]"}`)},
			`[{"index":0,"id":"a","function":{"name":"f","arguments":"{}"}},{"index":1,"id":"b","function":{"name":"f","arguments":"[]"}}]`},
		"calls that share an index": {
			[]string{call(`"index":0,"id":"a","function":{"name":"f"}`), call(`"index":0,"id":"b","function":{"name":"g"}`)}, `{"index":1,"id":"b","function":{"name":"g"}}`},
		"a name repeated": {
			[]string{call(`"index":0,"id":"a","function":{"name":"f","arguments":"{"}`), call(`"index":0,"id":"a","function":{"name":"f","arguments":"}"}`)},
			`"id":"a","function":{"name":"f","arguments":"{}"}`},
		"reasoning in parts": {
			[]string{
				servertest.Delta(`{"reasoning_details":[{"type":"reasoning.text","text":"ac","index":0}]}`),
				servertest.Delta(`{"reasoning_details":[{"type":"reasoning.text","text":"orn","index":0,"signature":"s"}]}`),
			}, `[{"type":"reasoning.text","text":"[KEYWORD]","index":0,"signature":"`},
		"sound": {
			[]string{servertest.Delta(`{"audio":{"data":"YQ==","transcript":"h"}}`), servertest.Delta(`{"audio":{"data":"Yg==","transcript":"i"}}`)},
			`{"data":"YWI=","transcript":"hi"}`},
		"log probabilities of clean text": {
			[]string{servertest.Chunk(`{"delta":{"content":"a"},"logprobs":{"content":[{"token":"a"}]}}`), servertest.Chunk(`{"delta":{"content":"b"},"logprobs":{"content":[{"token":"b"}]}}`)},
			`"logprobs":{"content":[{"token":"a"},{"token":"b"}]}`},
		"unknown fields in a delta":    {[]string{text("a"), servertest.Delta(`{"x_new":[1.50]}`)}, `"x_new":[1.50]`},
		"unknown fields in a choice":   {[]string{text("a"), servertest.Chunk(`{"delta":{},"x_new":2}`)}, `"x_new":2`},
		"unknown fields in a chunk":    {[]string{text("a"), `{"choices":[],"x_new":3}`}, `"x_new":3`},
		"unknown fields alone":         {[]string{text("a"), `{"id":"1","x_new":4}`}, `"x_new":4`},
		"an event of another protocol": {[]string{text("a"), `{"type":"text_delta","text":"acorn"}`}, `"content":"a"`},
		"a copy of the text":           {[]string{servertest.Chunk(`{"delta":{"content":"acorn"},"message":{"content":"acorn"}}`)}, "[KEYWORD]"},
		"text with and after the finish": {
			[]string{servertest.Chunk(`{"delta":{"content":"ac"},"finish_reason":"length"}`), text("orn")}, "[KEYWORD]"},
	} {
		t.Run(name, func(t *testing.T) {
			res := servertest.Start(t, words("output", "redact", "acorn"), ended(c.events...)).Do(chat, say("hi", true))
			join(res.Want(t, 200, c.want, "[DONE]").Lacks(t, "acorn")).want(t, "usage", "7", "error", "")
		})
	}
}

func TestEventsThatNobodyAskedForAreStillChecked(t *testing.T) {
	servertest.Start(t, words("output", "block", "acorn"), ended(text("acorn"))).Do(chat, say("hi", false)).Want(t, 400, "guardrail_blocked")
}
