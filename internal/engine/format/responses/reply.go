package responses

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// echoedKeys are the members of a response that repeat its request.
var echoedKeys = []string{"instructions", "tools", "tool_choice", "metadata", "prompt", "text", "reasoning", "user", "safety_identifier"}

// Reply implements wire.Format.
func (f Format) Reply(body jsondoc.Value) (*transcript.Reply, error) {
	if err := body.CheckCase("", "output"); err != nil {
		return nil, err
	}
	output := body.Member("output")
	if output.Kind() != abi.Array {
		return nil, fmt.Errorf(`%w: it has no "output"`, wire.ErrNoReply)
	}
	t, err := f.Vocabulary.Read(output, readOutput)
	reply := f.envelope(body)
	reply.Choices = []transcript.Choice{{
		Transcript: t,
		Mend:       func(edits []jsondoc.Replacement) []jsondoc.Replacement { return mend(output, edits) },
	}}
	// A response that failed has given no answer.
	reply.Aside = f.Compacts || body.Member("status").Str() == "failed"
	if usage := body.Member("usage"); usage.Kind() == abi.Object {
		reply.Usage = &transcript.Usage{InputTokens: usage.Member("input_tokens").Int(), OutputTokens: usage.Member("output_tokens").Int()}
	}
	return reply, err
}

// envelope reads all of a response but its output.
func (f Format) envelope(body jsondoc.Value) *transcript.Reply {
	reply := &transcript.Reply{Body: body, Opaque: f.Vocabulary.Opaque}
	for key, value := range body.Members() {
		switch name := key.Str(); {
		case name == "output", !reply.Opaque.LeavesText(body, key, value):
		case slices.Contains(echoedKeys, name):
			reply.Echoed = append(reply.Echoed, value)
		default:
			reply.Other = append(reply.Other, value)
		}
	}
	return reply
}

func readOutput(r *transcript.Reader, output jsondoc.Value) {
	for item := range output.Items() {
		kind := strings.ToLower(item.Member("type").Str())
		switch {
		case kind == "" || kind == "message":
			r.Answer(item)
		case !r.Knows(kind) && (item.Member("call_id").IsSet() || item.Member("arguments").IsSet()):
			r.Within("assistant", item, func() {
				readUnknownCall(r, r.Open(item))
				r.Other(item)
			})
		default:
			r.AnswerItem(item)
		}
	}
}

// mend empties the log probabilities, which would spell out what was hidden, and moves annotations with their text.
func mend(output jsondoc.Value, edits []jsondoc.Replacement) (more []jsondoc.Replacement) {
	for item := range output.Items() {
		for part := range item.Member("content").Items() {
			if logprobs := part.Member("logprobs"); logprobs.IsSet() {
				more = append(more, jsondoc.Replacement{Old: logprobs, New: jsondoc.Array()})
			}
			if annotations := part.Member("annotations"); annotations.Count() > 0 {
				text := part.Member("text")
				more = append(more, moved(annotations, text.Str(), text.Edited(edits).Str())...)
			}
		}
	}
	return more
}

// anchor is how many characters before an offset are looked for in the new text.
const anchor = 16

// moved finds each offset again by the characters that led up to it. One that lay in a mask keeps its distance from the last.
func moved(annotations jsondoc.Value, before, after string) (edits []jsondoc.Replacement) {
	old, now := []rune(before), []rune(after)
	shift := 0
	for annotation := range annotations.Items() {
		for _, key := range []string{"start_index", "end_index", "index"} {
			v := annotation.Member(key)
			if v.Kind() != abi.Number {
				continue
			}
			at := int(min(max(v.Int(), 0), int64(len(old))))
			shift = shiftAt(old, now, at, shift)
			edits = append(edits, jsondoc.Replacement{Old: v, New: strconv.AppendInt(nil, int64(min(max(at+shift, 0), len(now))), 10)})
		}
	}
	return edits
}

// maxShift bounds how far from the last shift the next is sought.
const maxShift = 4096

func shiftAt(old, now []rune, at, last int) int {
	lead, trail := old[max(0, at-anchor):at], old[at:min(len(old), at+anchor)]
	fits := func(to int) bool {
		if to < 0 || to > len(now) {
			return false
		}
		leads := len(lead) > 0 && to >= len(lead) && slices.Equal(now[to-len(lead):to], lead)
		trails := len(trail) > 0 && len(now)-to >= len(trail) && slices.Equal(now[to:to+len(trail)], trail)
		return leads || trails
	}
	for distance := range maxShift {
		for _, shift := range [2]int{last + distance, last - distance} {
			if fits(at + shift) {
				return shift
			}
		}
	}
	return last
}

// Failure implements wire.Format. An error event has the error's members as its own.
func (Format) Failure(body jsondoc.Value) jsondoc.Value {
	if failure := body.Member("error"); failure.IsSet() || body.Member("type").Str() != "error" {
		return failure
	}
	return jsondoc.Assembled(body.Without("type", "sequence_number").JSON())
}

// Refusal implements wire.Format.
func (Format) Refusal(r *wire.Refusal) []byte { return r.OpenAI() }

// StandIn implements wire.Format.
func (Format) StandIn(r *wire.Refusal, request, reply jsondoc.Value) []byte {
	return standIn(r, request, reply).Text("status", "completed").Add("output", jsondoc.Array(messageItem(r.Reply))).JSON()
}

const noUsage = `{"input_tokens":0,"input_tokens_details":{"cached_tokens":0},"output_tokens":0,"output_tokens_details":{"reasoning_tokens":0},"total_tokens":0}`

// standIn returns a response that lacks its status and its output.
func standIn(r *wire.Refusal, request, reply jsondoc.Value) jsondoc.Object {
	usage := []byte(noUsage)
	if reply.Member("usage").IsSet() {
		usage = reply.Member("usage").JSON()
	}
	return jsondoc.Object{}.
		Text("id", standInPrefix+rand.Text()[:standInRandom]+request.Member("previous_response_id").Str()).
		Text("object", "response").
		Int("created_at", time.Now().Unix()).
		Text("model", request.Member("model").Str()).
		Add("parallel_tool_calls", []byte("true")).
		Text("tool_choice", "auto").
		Add("tools", jsondoc.Array()).
		Add("usage", usage).
		Add("guardrail", r.Mark())
}

func messageItem(text string) []byte {
	part := jsondoc.Object{}.Text("type", "output_text").Text("text", text).Add("annotations", jsondoc.Array())
	return jsondoc.Object{}.
		Text("id", "msg_"+rand.Text()).
		Text("type", "message").
		Text("role", "assistant").
		Text("status", "completed").
		Add("content", jsondoc.Array(part.JSON())).
		JSON()
}
