package server

import (
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
	"github.com/guardrail/guardrail/internal/engine/proxy"
)

// liteReply is an answer in LiteLLM's generic guardrail API.
type liteReply struct {
	Action        string   `json:"action"`
	BlockedReason string   `json:"blocked_reason,omitempty"`
	Texts         []string `json:"texts,omitempty"`
	// Holdback tells a LiteLLM that rewrites streams how much of each text to keep back until the stream ends.
	Holdback []int `json:"stream_holdback_chars,omitempty"`
}

// refuseAsLiteLLM blocks with status 200, as LiteLLM can be set to let a request through on any other.
// A caller without a valid key is told so instead.
func refuseAsLiteLLM(c *call, r *proxy.Refusal) {
	if r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden {
		r.Write(c)
		return
	}
	reply := liteReply{Action: "BLOCKED", BlockedReason: r.Reply}
	if r.Reply == "" {
		reply.BlockedReason = r.Message
	}
	c.writeJSON(http.StatusOK, reply)
}

func (c *call) liteLLM() {
	request, texts, err := readLiteLLM(c.json())
	var j *proxy.Judge
	if err == nil {
		j, err = c.judge(c.liteContext(request))
	}
	if err != nil {
		c.refuse(proxy.Invalid(err))
		return
	}
	j.Model = request.Member("model")
	reply, apply := liteReply{Action: "NONE"}, c.liteRequest
	if string(request.Member("input_type").Bytes()) == "response" {
		apply = c.liteResponse
	}
	masked := slices.Clone(texts)
	if r := apply(j, request, masked); r != nil {
		c.recordRefusal(j, r)
		c.refuse(r)
		return
	}
	if !slices.Equal(masked, texts) {
		reply.Action, reply.Texts = "GUARDRAIL_INTERVENED", masked
	}
	// Nothing says whether a response is whole or a stream so far, and half a secret would pass.
	if string(request.Member("input_type").Bytes()) == "response" {
		for _, text := range masked {
			reply.Holdback = append(reply.Holdback, utf8.RuneCountInString(text))
		}
	}
	c.writeJSON(http.StatusOK, reply)
}

func readLiteLLM(body []byte) (request document.Value, texts []string, err error) {
	if request, err = document.ParseValue(body); err != nil {
		return request, nil, err
	}
	if kind := string(request.Member("input_type").Bytes()); kind != "request" && kind != "response" {
		return request, nil, errors.New(`"input_type" must be "request" or "response"`)
	}
	for _, key := range []string{"texts", "structured_messages", "tool_calls"} {
		if v := request.Member(key); v.IsSet() && v.Kind() != abi.Array {
			return request, nil, errors.New(`"` + key + `" must be a list`)
		}
	}
	for text := range request.Member("texts").Items() {
		if text.Kind() != abi.String {
			return request, nil, errors.New(`"texts" must hold strings`)
		}
		texts = append(texts, string(text.Bytes()))
	}
	return request, texts, nil
}

// liteContext trusts only request_data, which LiteLLM fills in from its own key.
func (c *call) liteContext(request document.Value) []byte {
	first := func(paths ...string) string {
		for _, path := range paths {
			if v := request.At(path); v.Kind() == abi.String && len(v.Bytes()) > 0 {
				return string(v.Bytes())
			}
		}
		return ""
	}
	run := host.RunContext{Tenant: c.tenant(), RunID: first("/litellm_trace_id", "/litellm_call_id")}
	if run.Tenant == "" {
		run.Tenant = first("/request_data/user_api_key_team_id", "/request_data/user_api_key_user_id", "/request_data/user_api_key_hash")
	}
	if data := request.Member("request_data"); data.IsSet() {
		run.Deps = map[string]json.RawMessage{"litellm": data.JSON()}
	}
	encoded, _ := json.Marshal(run)
	return encoded
}

func cannotMask(stage host.Stage) *proxy.Refusal {
	r := refusal(http.StatusBadRequest, "guardrail_blocked",
		"%s guardrail: tool arguments or reasoning need masking, which LiteLLM would not apply", stage)
	r.Stage = stage
	return r
}

// liteRequest checks the messages, for their roles, and carries the masks over to texts, which is what LiteLLM applies.
func (c *call) liteRequest(j *proxy.Judge, request document.Value, texts []string) *proxy.Refusal {
	structured := request.Member("structured_messages")
	known := map[string]bool{}
	var all []any
	for message := range structured.Items() {
		all = append(all, json.RawMessage(message.JSON()))
		for _, text := range contentTexts(message) {
			known[string(text.Bytes())] = true
		}
	}
	if calls := request.Member("tool_calls"); len(all) == 0 && calls.Count() > 0 {
		all = append(all, map[string]any{"role": "assistant", "tool_calls": json.RawMessage(calls.JSON())})
	}
	for _, text := range texts {
		if !known[text] {
			all = append(all, host.Message{Role: "user", Content: text})
		}
	}
	encoded, _ := json.Marshal(append([]any{}, all...))
	messages, err := document.ParseValue(encoded)
	if err != nil {
		return proxy.Invalid(err)
	}
	changed, r := j.Messages(c.r.Context(), messages)
	if !changed || r != nil {
		return r
	}
	after, err := document.ParseValue(j.Transcript)
	if err != nil || !carryMasks(messages, after, texts) {
		return cannotMask(host.StageInput)
	}
	return nil
}

// carryMasks masks texts as the messages were masked. It reports false if that leaves some mask unapplied.
func carryMasks(before, after document.Value, texts []string) bool {
	masks, applied := map[string]string{}, map[string]bool{}
	var edits []document.Replacement
	maskedMessages := slices.Collect(after.Items())
	for i, message := range slices.Collect(before.Items()) {
		olds, news := contentTexts(message), contentTexts(maskedMessages[i])
		for n := range min(len(olds), len(news)) {
			old, masked := string(olds[n].Bytes()), string(news[n].Bytes())
			if earlier, ok := masks[old]; ok && masked != old && masked != earlier {
				return false
			}
			if masked != old {
				masks[old], edits = masked, append(edits, document.Replacement{Old: olds[n], New: news[n].JSON()})
			}
		}
	}
	for i, text := range texts {
		if masked, ok := masks[text]; ok {
			texts[i], applied[text] = masked, true
		}
	}
	return len(applied) == len(masks) && string(before.Replace(edits)) == string(after.JSON())
}

// contentTexts returns the strings of a message that LiteLLM lists under texts.
func contentTexts(message document.Value) (texts []document.Value) {
	content := message.Member("content")
	if content.Kind() == abi.String {
		return []document.Value{content}
	}
	for part := range content.Items() {
		if text := part.Member("text"); text.Kind() == abi.String {
			texts = append(texts, text)
		}
	}
	return texts
}

func (c *call) liteResponse(j *proxy.Judge, request document.Value, texts []string) *proxy.Refusal {
	if messages := request.Member("structured_messages"); messages.IsSet() {
		j.Transcript = messages.JSON()
	}
	for i, text := range texts {
		if text == "" && request.Member("tool_calls").Count() > 0 {
			continue
		}
		masked, r := j.Output(c.r.Context(), "content", document.AppendQuote(nil, text))
		if r != nil {
			return r
		}
		if masked != nil && json.Unmarshal(masked, &texts[i]) != nil {
			return cannotMask(host.StageOutput)
		}
	}
	changed, r := j.Calls(c.r.Context(), request)
	if changed && r == nil {
		return cannotMask(host.StageToolCall)
	}
	return r
}
