package host

import (
	"context"
	"net/http"

	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Transport returns an http.RoundTripper that guards calls to a model as the proxy does, in process: chat completions,
// Responses, Anthropic's Messages and embeddings, whole or streamed. Any other route is refused unless the policy
// lists it. A nil base is http.DefaultTransport.
//
// A refusal ends the response's body with a *Tripped, a *NeedsApproval or a *GuardError, which OpenAI's and
// Anthropic's clients return as the call's error and do not retry.
func (h *Host) Transport(base http.RoundTripper) http.RoundTripper {
	if base == nil {
		base = http.DefaultTransport
	}
	return &proxy.Transport{Policies: h.engine(), Base: base, Context: requestContext}
}

type runKey struct{}

// WithRunContext returns a context under which the requests that go through a Transport belong to a run.
func WithRunContext(ctx context.Context, run RunContext) context.Context {
	return context.WithValue(ctx, runKey{}, run)
}

func requestContext(r *http.Request) (*view.Context, error) {
	if run, ok := r.Context().Value(runKey{}).(RunContext); ok {
		return contextView(&run)
	}
	return proxy.ClaimedContext(r.Header)
}
