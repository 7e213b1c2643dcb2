package server

import "github.com/guardrail/guardrail/internal/front/audit"

// upstreamIDHeader has the id that the upstream gave to its reply, which its support will ask for.
const upstreamIDHeader = "X-Upstream-Request-Id"

// keepRequestID puts the id back, if the upstream's header has taken its place.
func (c *call) keepRequestID() {
	h := c.Header()
	theirs := h[audit.RequestHeader]
	if len(theirs) == 1 && theirs[0] == c.id {
		return
	}
	h[upstreamIDHeader] = theirs
	h.Set(audit.RequestHeader, c.id)
}

// adoptRequestID takes an id from the body of a request that had none in its header.
func (c *call) adoptRequestID(id string) {
	if audit.IsRequestID(id) && !audit.IsRequestID(c.r.Header.Get(audit.RequestHeader)) {
		c.id = id
		c.Header().Set(audit.RequestHeader, id)
	}
}
