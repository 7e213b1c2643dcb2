package proxy

import (
	"errors"
	"net/http"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// RefusalOf returns the answer to a request or a reply that the guards stopped.
func RefusalOf(stop *chain.Stop) *wire.Refusal {
	if stop == nil {
		return nil
	}
	r := &wire.Refusal{
		Status: http.StatusBadRequest, Code: wire.CodeInvalid, Message: stop.Message,
		Stage: stop.Stage, Guard: stop.Guard, Decided: !stop.Unchecked, Final: true, Cause: stop.Err(),
	}
	inReply := stop.Stage == abi.Output || stop.Stage == abi.ToolCall
	switch {
	case stop.Verdict == chain.Block:
		r.Code, r.Reply = wire.CodeBlocked, stop.Reply
		if stop.RetryAfter > 0 {
			// Trying again costs nothing until the model has been called.
			r.Status, r.RetryAfter, r.Final = http.StatusTooManyRequests, stop.RetryAfter, inReply
		}
	case stop.Verdict == chain.Ask:
		r.Code = wire.CodeApproval
		var messages []string
		for _, ask := range stop.Asks {
			r.ApprovalIDs = append(r.ApprovalIDs, ask.ApprovalID)
			messages = append(messages, ask.Message+" (approval "+ask.ApprovalID+")")
		}
		r.Message = strings.Join(messages, "; ")
	case errors.Is(stop.Err(), chain.ErrReplyTaken):
		r.Status, r.Code = http.StatusConflict, wire.CodeTaken
	case stop.Guard != "":
		r.Status, r.Code = http.StatusServiceUnavailable, wire.CodeFailed
	case errors.Is(stop.Err(), view.ErrTooLarge):
		r.Status, r.Code = http.StatusRequestEntityTooLarge, wire.CodeTooLarge
	case inReply:
		r.Status, r.Code = http.StatusBadGateway, wire.CodeUpstream
	}
	return r
}
