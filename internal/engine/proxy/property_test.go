package proxy_test

import (
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

var seeds = flag.Int("seeds", 48, "how many random streams to try")

// A script is a reply that the upstream can send whole or streamed.
type script struct{ whole, streamed string }

// comparer returns a check that the joined stream equals the unstreamed result. After a block, whose
// stream may have begun, no part of the word that caused it may have left.
func comparer(t *testing.T, policy string) func(script) joined {
	var playing atomic.Pointer[script]
	s := servertest.Start(t, policy, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery == "" {
			answers(playing.Load().whole)(w, r)
			return
		}
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprint(w, playing.Load().streamed)
	})
	return func(play script) joined {
		t.Helper()
		playing.Store(&play)
		want, got := join(s.Do(chat, say("hi", false))), join(s.Do(chat+"?stream", say("hi", true)))
		same := maps.Equal(got, want)
		if want["error"] != "" {
			same = want["error"] == "guardrail_blocked" && got["error"] == want["error"] && got["malformed"] == "" &&
				!strings.Contains(fmt.Sprint(got), "Z")
		}
		if !same {
			t.Fatalf("streamed %q\nunstreamed %q\nfrom %q", got, want, play.streamed)
		}
		return want
	}
}

// The second guard matches across the first one's mask, and the third's findings can grow far past its reach.
var chained = words("output", "redact", "golden acorn") + words("output", "redact", "KEYWORD] oak", "mask = '<{label}>'") +
	words("output", "redact", "la la") + words("output", "redact", "4711") +
	words("output", "redact", "机密文件", "mask = ''") + words("output", "block", "Zebra") +
	words("tool_call", "redact", "acorn")

var vocabulary = []string{
	"golden acorn", "golden acorn oak", "golden \n\u200b acorn", "ｇｏｌｄｅｎ acorn", "golden acorns", "xgolden acorn", "golden", "acorn", "oak",
	"la la la la la la la la la la la la la la la la la la la la la", "la", "机密", "文件", "机密文件", "这是一份", "zebras", "😀", "e\u0301",
	`"n": 4711,`, `"n":4711 }`, "4711", `{"a":"golden \u0061corn"}`, "[", "]", `\`, `"`, "\r\n", "data: x", strings.Repeat(" ", 60), "the quick brown fox jumps over the lazy dog",
}

func TestAStreamSplitAtAnyPointEqualsTheUnstreamedResult(t *testing.T) {
	compare := comparer(t, chained)
	whole := []rune(filler + "golden acorn oak, 机密文件 la la la golden acorns 😀 " + filler)
	for at := range whole {
		got := compare(plain(string(whole), text(string(whole[:at])), text(string(whole[at:]))))
		got.want(t, "0.content", filler+"[<KEYWORD>,  [KEYWORD] golden acorns 😀 "+filler)
	}
}

func TestInterleavedChoicesInAnyFramingEqualTheUnstreamedResult(t *testing.T) {
	compare, outcomes := comparer(t, chained), map[string]int{}
	for seed := range uint64(*seeds) {
		outcomes[compare(randomScript(rand.New(rand.NewPCG(seed, 0)), vocabulary))["error"]]++
	}
	if outcomes[""] == 0 || outcomes["guardrail_blocked"] == 0 {
		t.Errorf("the outcomes were %v, so one kind went untested", outcomes)
	}
}

func TestSecretsAndPersonalDataComeOutAsUnstreamed(t *testing.T) {
	compare := comparer(t, "[[output]]\nguard = 'secrets'\naction = 'redact'\n[[output]]\nguard = 'pii'\naction = 'redact'")
	r := rand.New(rand.NewPCG(1, 1))
	random := func(n int) string {
		const letters = "ABCDEFGHIJKLMNOPQRSTUVWXYabcdefghijklmnopqrstuvwxyz0123456789"
		out := make([]byte, n)
		for i := range out {
			out[i] = letters[r.IntN(len(letters))]
		}
		return string(out)
	}
	block := "-----BEGIN " + "PRIVATE KEY-----\n"
	for range 12 {
		block += random(64) + "\n"
	}
	pieces := []string{
		block + "-----END PRIVATE KEY-----", block, "ghp_" + random(36), "sk-proj-" + random(300), "password = " + random(20),
		"eyJhbGciOiJIUzI1NiJ9.eyJ" + random(400) + "." + random(43), "postgres://app:" + random(200) + "@db.example.com/x",
		"ann@example.com", "a" + random(60) + "@" + random(60) + "." + random(60) + ".example.com", "电话13812345678", "call (415) 555-0134",
		"4111 1111 1111 1111", "1234", filler, filler, filler, filler, "这是一份普通的文件。", "\n", strings.Repeat("\u200b", 100),
	}
	for seed := range uint64(*seeds / 6) {
		compare(randomScript(rand.New(rand.NewPCG(seed, 1)), pieces))
	}
	whole := filler + pieces[0] + " " + filler
	var events []string
	for piece := range slices.Chunk([]byte(whole), 7) {
		events = append(events, text(string(piece)))
	}
	if got := compare(plain(whole, events...))["0.content"]; len(got) > 2*len(filler)+20 {
		t.Errorf("a finding longer than its guard's reach came out as %q", got)
	}
}

// plain is the script of one choice that has only content.
func plain(whole string, events ...string) script {
	return script{
		servertest.Completion(`{"index":0,"message":{"role":"assistant","content":` + quote(whole) + `},"finish_reason":"stop"}`),
		"data: " + strings.Join(append(events, servertest.Ending("stop")...), "\n\ndata: ") + "\n\n",
	}
}

func randomScript(r *rand.Rand, vocabulary []string) script {
	sentence := func() string {
		var parts []string
		for range 1 + r.IntN(40) {
			parts = append(parts, vocabulary[r.IntN(len(vocabulary))], []string{" ", " ", "", ". "}[r.IntN(4)])
		}
		if r.IntN(25) == 0 {
			parts = slices.Insert(parts, r.IntN(len(parts)), " Zebra ")
		}
		return strings.Join(parts, "")
	}
	split := func(format, s string) (deltas []string) {
		for runes, most := []rune(s), 1+r.IntN(40); len(runes) > 0; {
			n := min(1+r.IntN(most), len(runes))
			deltas, runes = append(deltas, fmt.Sprintf(format, quote(string(runes[:n])))), runes[n:]
		}
		return deltas
	}
	var choices []string
	var queues [][]string
	for i := range 1 + r.IntN(3) {
		content, reasoning, arguments := sentence(), sentence(), `{"q":`+quote(sentence())+`}`
		if r.IntN(6) == 0 {
			content = `{"answer":` + strings.ReplaceAll(quote(content), "g", `\u0067`) + `}`
		}
		choices = append(choices, fmt.Sprintf(`{"index":%d,"message":{"role":"assistant","content":%s,"reasoning_content":%s,`+
			`"tool_calls":[{"index":0,"function":{"name":"f","arguments":%s}}]},"finish_reason":"stop"}`, i, quote(content), quote(reasoning), quote(arguments)))
		deltas := slices.Concat([]string{`{"role":"assistant"}`}, interleave(r, [][]string{
			split(`{"content":%s}`, content), split(`{"reasoning_content":%s,"content":null}`, reasoning),
			append([]string{`{"tool_calls":[{"index":0,"function":{"name":"f"}}]}`}, split(`{"tool_calls":[{"index":0,"function":{"arguments":%s}}]}`, arguments)...),
		}))
		for n, delta := range deltas {
			deltas[n] = fmt.Sprintf(`{"index":%d,"delta":%s}`, i, delta)
		}
		if last := &deltas[len(deltas)-1]; r.IntN(2) == 0 {
			*last = strings.TrimSuffix(*last, "}") + `,"finish_reason":"stop"}`
		} else {
			deltas = append(deltas, fmt.Sprintf(`{"index":%d,"delta":{},"finish_reason":"stop"}`, i))
		}
		queues = append(queues, deltas)
	}
	var events []string
	for items := range slices.Chunk(interleave(r, queues), 1+r.IntN(2)) {
		events = append(events, servertest.Chunk(items...))
	}
	return script{servertest.Completion(choices...), frame(r, append(events, servertest.UsageChunk, "[DONE]"))}
}

func interleave(r *rand.Rand, queues [][]string) (all []string) {
	for len(queues) > 0 {
		i := r.IntN(len(queues))
		if len(queues[i]) == 0 {
			queues = slices.Delete(queues, i, i+1)
		} else {
			all, queues[i] = append(all, queues[i][0]), queues[i][1:]
		}
	}
	return all
}

// frame writes events in any of the ways that the standard allows.
func frame(r *rand.Rand, events []string) string {
	pick := func(options ...string) string { return options[r.IntN(len(options))] }
	out := []string{pick("", "\uFEFF")}
	for _, data := range events {
		data = strings.Replace(data, `"choices":[`, pick(`"choices":[`, "\"choices\":\ndata:[", "\"choices\":\ndata\n: note\ndata: ["), 1)
		event := pick("", "", ": Zebra\n", ": ping\n\n", "event: message\n", "id: 1\nretry: 5\n") + pick("data: ", "data:") + data + "\n\n"
		out = append(out, strings.ReplaceAll(event, "\n", pick("\n", "\r\n", "\r")))
	}
	return strings.Join(out, "")
}
