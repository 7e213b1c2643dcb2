// Package litellm speaks LiteLLM's generic guardrail API. LiteLLM lists the texts of a request or a response,
// and can only block or put other texts in their places.
package litellm

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/chat"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Answer is what LiteLLM is told.
type Answer struct {
	Action        string   `json:"action"`
	BlockedReason string   `json:"blocked_reason,omitempty"`
	Texts         []string `json:"texts,omitempty"`
	// Holdback tells a LiteLLM that rewrites streams how much of each text to keep back until the stream ends.
	Holdback []int `json:"stream_holdback_chars,omitempty"`
}

// Blocked words a refusal.
func Blocked(r *wire.Refusal) Answer {
	return Answer{Action: "BLOCKED", BlockedReason: cmp.Or(r.Reply, r.Message)}
}

// Call is what LiteLLM asks.
type Call struct {
	body       jsondoc.Value
	isResponse bool
	texts      []jsondoc.Value
}

// Read validates a call.
func Read(raw []byte) (*Call, error) {
	body, err := jsondoc.Parse(raw)
	if err != nil {
		return nil, err
	}
	kind := body.Member("input_type").Str()
	if kind != "request" && kind != "response" {
		return nil, errors.New(`"input_type" must be "request" or "response"`)
	}
	for _, key := range []string{"texts", "structured_messages", "tool_calls"} {
		if v := body.Member(key); v.IsSet() && v.Kind() != abi.Array {
			return nil, errors.New(`"` + key + `" must be a list`)
		}
	}
	c := &Call{body: body, isResponse: kind == "response"}
	for text := range body.Member("texts").Items() {
		if text.Kind() != abi.String {
			return nil, errors.New(`"texts" must hold strings`)
		}
		c.texts = append(c.texts, text)
	}
	return c, nil
}

// Context trusts only request_data, which LiteLLM fills in from its own key. A tenant that is given counts first.
func (c *Call) Context(tenant string) *view.Context {
	data := c.body.Member("request_data")
	run := &view.Context{
		Tenant: cmp.Or(tenant,
			data.Member("user_api_key_team_id").Str(), data.Member("user_api_key_user_id").Str(), data.Member("user_api_key_hash").Str()),
		RunID:   cmp.Or(c.body.Member("litellm_trace_id").Str(), c.ID()),
		Proxied: true,
		Model:   c.body.Member("model"),
		// LiteLLM sends no count, and asks about one stream many times, so an estimate would only grow.
		StatesUsage: true,
	}
	if data.IsSet() {
		run.Deps = jsondoc.Assembled(jsondoc.Object{}.Add("litellm", data.JSON()).JSON())
	}
	return run
}

// ID is LiteLLM's for the call to the model, which its client gets as X-Litellm-Call-Id. It may be empty.
func (c *Call) ID() string { return c.body.Member("litellm_call_id").Str() }

// name ties the check of a response to that of its request. It is empty if LiteLLM gave no id.
func (c *Call) name() string {
	if id := c.ID(); id != "" {
		return "litellm " + id
	}
	return ""
}

// Judge puts the call to the guards, and ends the exchange.
func (c *Call) Judge(ctx context.Context, x *chain.Exchange) (Answer, *wire.Refusal) {
	judge := c.request
	if c.isResponse {
		judge = c.response
	}
	masked, r := judge(ctx, x)
	x.End(ctx, r == nil)
	if r != nil {
		return Answer{}, r
	}
	answer := Answer{Action: "NONE"}
	for i, text := range masked {
		if text != c.texts[i].Str() {
			answer.Action, answer.Texts = "GUARDRAIL_INTERVENED", masked
		}
		// Nothing says whether a response is whole or a stream so far, and half a secret would pass.
		if c.isResponse {
			answer.Holdback = append(answer.Holdback, utf8.RuneCountInString(text))
		}
	}
	return answer, nil
}

// Confirm blocks a call that still needs a mask. LiteLLM sends a stream on as it came when it cannot apply
// the masks that Judge gave it, and only a second look can tell. Nothing is counted or asked about again.
func (c *Call) Confirm(ctx context.Context, x *chain.Exchange) (Answer, *wire.Refusal) {
	x.OnlyMasks = true
	answer, r := c.Judge(ctx, x)
	if r != nil || answer.Texts == nil {
		return answer, r
	}
	return Answer{}, &wire.Refusal{
		Status: http.StatusBadRequest, Code: wire.CodeBlocked, Stage: abi.Output,
		Message: "output guardrail: the text needs masking, which LiteLLM did not apply",
	}
}

func cannotMask(stage abi.Stage) *wire.Refusal {
	return &wire.Refusal{
		Status: http.StatusBadRequest, Code: wire.CodeBlocked, Stage: stage,
		Message: string(stage) + " guardrail: tool arguments, reasoning or other fields need masking or restoring, which LiteLLM would not apply",
	}
}

// readCalls reads the calls that come without their message.
func readCalls(r *transcript.Reader, body jsondoc.Value) {
	if calls := body.Member("tool_calls"); calls.Count() > 0 {
		chat.ReadCalls(r, calls)
	}
}
