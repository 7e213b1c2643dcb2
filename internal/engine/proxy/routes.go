package proxy

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/glob"
)

// Route is a path of a model server that takes text.
type Route struct {
	// Path follows the base URL, which usually ends in /v1.
	Path   string
	Format wire.Format
	// Anthropic is true for a route of Anthropic's API, which may have an upstream of its own.
	Anthropic bool
	job       job
}

// A job is what the upstream does with the text.
type job int

const (
	answers job = iota
	// compacts replies with model text that is not meant for the user.
	compacts
	// The replies of these hold no model text.
	embeds
	counts
	stores
)

// Routes lists all that are guarded.
var Routes = []*Route{
	{Path: "/chat/completions", Format: format.Chat},
	{Path: "/embeddings", Format: format.Embeddings, job: embeds},
	{Path: "/responses", Format: format.Responses},
	{Path: "/responses/compact", Format: format.Compaction, job: compacts},
	{Path: "/responses/input_tokens", Format: format.Responses, job: counts},
	{Path: "/conversations", Format: format.Responses, job: stores},
	{Path: "/messages", Format: format.Anthropic, Anthropic: true},
	{Path: "/messages/count_tokens", Format: format.Anthropic, Anthropic: true, job: counts},
}

// routeOf returns the guarded route that a path ends in, under any base, or nil.
func routeOf(path string) *Route {
	for _, route := range Routes {
		base, ok := strings.CutSuffix(path, route.Path)
		// A thread of the Assistants API has messages too.
		if ok && !strings.Contains(base, "/threads/") {
			return route
		}
	}
	return nil
}

// PassesThrough reports whether a policy lets a path go unchecked. No path of a guarded API does: each other route of
// those stores or fetches the same text, and so would be a way round.
func PassesThrough(listed glob.List, urlPath string) bool {
	if !listed.Match(urlPath) || path.Clean(urlPath) != urlPath || strings.ContainsAny(urlPath, `\%;`) {
		return false
	}
	lower := strings.ToLower(urlPath) + "/"
	isThread := strings.HasPrefix(lower, "/v1/threads/")
	return isThread || !slices.ContainsFunc(Routes, func(route *Route) bool { return strings.Contains(lower, route.Path+"/") })
}

// Unsupported refuses a route that is neither guarded nor listed.
func Unsupported(r *http.Request) *wire.Refusal {
	refusal := &wire.Refusal{
		Status: http.StatusNotFound, Code: "unsupported_route", Final: true,
		Message: "guardrail cannot inspect this route, so it does not forward it; it guards chat completions, responses, " +
			"messages and embeddings, and a policy can list other APIs under passthrough in [server]",
	}
	if strings.EqualFold(r.Header.Get("Upgrade"), "websocket") {
		refusal.Status, refusal.Message = http.StatusUpgradeRequired, "guardrail does not guard WebSocket; use HTTP"
	}
	return refusal
}
