package server

import (
	"crypto/sha256"
	"crypto/subtle"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

// keyHeaders may carry a key of ours. The first leaves the others free for the upstream's.
var keyHeaders = []string{"Guardrail-Key", "Authorization", "X-Api-Key", "Api-Key"}

// admit decides whether the caller may use the route, and takes our keys out of the request.
func (c *call) admit() *wire.Refusal {
	if r := c.checkOrigin(); r != nil {
		return r
	}
	key := c.takeKey()
	switch access := c.route.access; {
	case access == anyone:
	case access == approvers && !slices.ContainsFunc(c.Server.Keys, func(k policy.Key) bool { return k.Approver }):
		return refusal(http.StatusForbidden, "no_approver_key", "approvals need a key of their own; add [[server.reviewers]], or set approver_key_env under [server]")
	case key == nil && c.needsKey():
		c.Header().Set("WWW-Authenticate", "Bearer")
		return refusal(http.StatusUnauthorized, "invalid_api_key", "the key is missing or unknown; send it as Authorization: Bearer KEY")
	case access == approvers && !key.Approver:
		return refusal(http.StatusForbidden, "wrong_key", "only a reviewer's key may see or settle approvals")
	case access == callers && key != nil && key.Approver:
		return refusal(http.StatusForbidden, "wrong_key", "a reviewer's key is only for approvals; an agent that held it could approve itself")
	}
	c.key = key
	return nil
}

func (c *call) needsKey() bool {
	access := c.route.access
	return c.keyed || access == approvers || access == viewers && len(c.Server.Keys) > 0
}

func (c *call) takeKey() (found *policy.Key) {
	if len(c.Server.Keys) == 0 {
		return nil
	}
	for _, name := range keyHeaders {
		for _, value := range c.r.Header[name] {
			if scheme, token, ok := strings.Cut(value, " "); ok && strings.EqualFold(scheme, "Bearer") {
				value = token
			}
			digest := sha256.Sum256([]byte(strings.TrimSpace(value)))
			for i, key := range c.Server.Keys {
				if subtle.ConstantTimeCompare(digest[:], key.Digest[:]) == 1 {
					if c.r.Header.Del(name); found == nil {
						found = &c.Server.Keys[i]
					}
				}
			}
		}
	}
	return found
}

// checkOrigin keeps out web pages, which can reach a loopback address from the user's own browser.
func (c *call) checkOrigin() *wire.Refusal {
	h := c.r.Header
	// A page can point its own name at this machine and so pass for the same origin, but it cannot know a key.
	if !c.keyed && !isLoopback((&url.URL{Host: c.r.Host}).Hostname()) {
		return refusal(http.StatusForbidden, "forbidden_host", "without keys, the server answers only as localhost or a loopback address")
	}
	allowed := true
	switch site, origin := h.Get("Sec-Fetch-Site"), h.Get("Origin"); {
	case site != "":
		followedLink := c.r.Method == http.MethodGet && c.r.URL.Path == "/" && h.Get("Sec-Fetch-Mode") == "navigate"
		allowed = site == "same-origin" || site == "none" || followedLink
	case origin != "":
		from, err := url.Parse(origin)
		allowed = err == nil && strings.EqualFold(from.Host, c.r.Host)
	}
	if !allowed {
		return refusal(http.StatusForbidden, "forbidden_origin", "a web page from another origin cannot use this server")
	}
	return nil
}

func isLoopback(name string) bool {
	address, err := netip.ParseAddr(name)
	return err == nil && address.Unmap().IsLoopback() || strings.EqualFold(name, "localhost")
}
