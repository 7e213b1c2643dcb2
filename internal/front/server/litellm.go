package server

import (
	"context"
	"net/http"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/front/server/litellm"
)

// refuseAsLiteLLM blocks with status 200, as LiteLLM can be set to let a request through on any other.
// A caller without a valid key is told so instead.
func refuseAsLiteLLM(c *call, r *wire.Refusal) {
	if r.Status == http.StatusUnauthorized || r.Status == http.StatusForbidden {
		r.Write(c)
		return
	}
	c.writeJSON(http.StatusOK, litellm.Blocked(r))
}

func (c *call) liteLLM() { c.answerLiteLLM((*litellm.Call).Judge) }

// confirmLiteLLM has a route of its own, since LiteLLM's clients can add to the parameters in the body.
func (c *call) confirmLiteLLM() { c.answerLiteLLM((*litellm.Call).Confirm) }

func (c *call) answerLiteLLM(judge func(*litellm.Call, context.Context, *chain.Exchange) (litellm.Answer, *wire.Refusal)) {
	request, err := litellm.Read(c.json())
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	c.adoptRequestID(request.ID())
	x := c.begin(request.Context(c.tenant()))
	answer, r := judge(request, c.r.Context(), x)
	if r != nil {
		c.trail.Refused(r)
		c.refuse(r)
		return
	}
	c.writeJSON(http.StatusOK, answer)
}
