package server

import "github.com/guardrail/guardrail/internal/front/audit"

// upstreamIDHeader has the id that the upstream gave to its reply, which its support will ask for.
const upstreamIDHeader = "X-Upstream-Request-Id"

// anthropicIDHeader is where Anthropic's API has the id, and so where its clients look.
const anthropicIDHeader = "Request-Id"

// keepRequestID puts the id back, if the upstream's header has taken its place.
func (c *call) keepRequestID() {
	h := c.Header()
	for _, name := range []string{anthropicIDHeader, audit.RequestHeader} {
		theirs := h[name]
		if len(theirs) == 1 && theirs[0] == c.id {
			continue
		}
		if theirs != nil {
			h[upstreamIDHeader] = theirs
		}
		h[name] = []string{c.id}
	}
}

// adoptRequestID takes an id from the body of a request that had none in its header.
func (c *call) adoptRequestID(id string) {
	if audit.IsRequestID(id) && !audit.IsRequestID(c.r.Header.Get(audit.RequestHeader)) {
		c.id = id
		c.Header().Set(audit.RequestHeader, id)
	}
}
