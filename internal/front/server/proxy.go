package server

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/proxy"
)

// upstreams holds the model servers of one version of the policy. Either may be nil.
type upstreams struct{ openAI, anthropic *proxy.Upstream }

func (s *Server) newUpstreams(settings policy.Server) (all upstreams) {
	open := func(base, key string) *proxy.Upstream {
		u, err := proxy.ParseURL(base)
		if err != nil {
			return nil
		}
		return &proxy.Upstream{URL: u, Key: key, Timeout: settings.UpstreamTimeout, Transport: restingTransport{s.transport}, KeepAlive: s.config.KeepAlive}
	}
	shared := cmp.Or(s.config.Upstream, settings.Upstream)
	all.openAI = open(shared, settings.UpstreamKey())
	// One upstream's key must never go to the other.
	anthropic := open(cmp.Or(s.config.AnthropicUpstream, settings.AnthropicUpstream), settings.AnthropicKey())
	if anthropic == nil {
		anthropic = open(shared, cmp.Or(settings.AnthropicKey(), settings.UpstreamKey()))
	}
	if anthropic != nil {
		all.anthropic = anthropic.ForAnthropic()
	}
	return all
}

// checkUpstreams holds each setting's name, with its value.
func checkUpstreams(settings ...string) error {
	for pair := range slices.Chunk(settings, 2) {
		if _, err := proxy.ParseURL(pair[1]); err != nil && pair[1] != "" {
			return fmt.Errorf("%s: %w", pair[0], err)
		}
	}
	return nil
}

// azurePrefixes are what Azure's clients put where others put /v1.
var azurePrefixes = []string{"/openai", "/openai/v1", "/openai/deployments/{name}"}

func proxyRoutes() (all []*route) {
	for _, guarded := range proxy.Routes {
		prefixes := []string{"/v1"}
		if !guarded.Anthropic {
			prefixes = append(prefixes, azurePrefixes...)
		}
		for _, prefix := range prefixes {
			all = append(all, &route{
				pattern: "POST " + prefix + guarded.Path, access: callers,
				handle: func(c *call) { c.guard(guarded) },
				refuse: func(c *call, r *wire.Refusal) {
					r.Advise(c.Header())
					wire.WriteJSON(c, r.Status, guarded.Format.Refusal(r))
				},
			})
		}
	}
	return all
}

// upstreamFor returns where the request goes and its path there, or refuses it.
func (c *call) upstreamFor(anthropic bool) (u *proxy.Upstream, path string) {
	u, path = c.upstreams.openAI, strings.TrimPrefix(c.r.URL.Path, "/v1")
	if anthropic {
		u = c.upstreams.anthropic
	}
	switch {
	case u == nil:
		c.refuse(refusal(http.StatusNotFound, "no_upstream", "the proxy is off; start guardrail serve with --upstream URL"))
	case strings.Contains(path, "..") || strings.Count(path, "/") != strings.Count(strings.TrimPrefix(c.r.URL.EscapedPath(), "/v1"), "/"):
		c.refuse(wire.Invalid(errors.New("the path has an escaped slash or two dots")))
		u = nil
	case strings.HasPrefix(path, "/openai/"):
		u = u.ForAzure()
	}
	return u, path
}

// fromAnthropicClient tells whose route it is, where the path does not.
func (c *call) fromAnthropicClient() bool { return c.r.Header.Get("Anthropic-Version") != "" }

func (c *call) guard(route *proxy.Route) {
	upstream, path := c.upstreamFor(route.Anthropic)
	if upstream == nil {
		return
	}
	run, err := proxy.ClaimedContext(c.r.Header)
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	x := c.begin(run)
	c.trail.Refused(upstream.Guard(c, c.r, c.json(), route, path, x))
}

func (c *call) models() {
	upstream := c.upstreams.openAI
	if c.fromAnthropicClient() {
		upstream = c.upstreams.anthropic
	}
	if upstream == nil {
		c.upstreamFor(c.fromAnthropicClient())
		return
	}
	upstream.Models(c, c.r, c.r.PathValue("id"))
}

// passedThrough stands for any route that the policy lists.
var passedThrough = &route{pattern: "passthrough", access: callers, handle: (*call).passThrough}

func (c *call) passThrough() {
	if upstream, path := c.upstreamFor(c.fromAnthropicClient()); upstream != nil {
		upstream.PassThrough(c, c.r, path, c.body)
	}
}
