package mcp

import (
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// lists names the member that holds the items of each list other than that of tools.
var lists = map[string]string{
	"resources/list":           "resources",
	"resources/templates/list": "resourceTemplates",
	"prompts/list":             "prompts",
}

// inbound checks what a server sends, other than the answer to a tool call. The method is its own, or the one that it answers.
func (s *session) inbound(ctx context.Context, method string, m message) (message, error) {
	err := s.decide(ctx, func(j *judge) {
		m = j.scanEnvelope(abi.ToolResult, "", m)
		m = m.with("error", j.contents(view.Tool{Name: method}, m.Member("error")))
		if m.isRequest() {
			m = m.with("params", j.contents(view.Tool{Name: method}, m.params))
		} else {
			m = m.with("params", j.scanRest(abi.ToolResult, "", m.params))
		}
		if result := m.Member("result"); result.IsSet() {
			m = m.with("result", j.result(method, result))
		}
	})
	return m, err
}

// contents checks an object as one document, apart from its metadata.
func (j *judge) contents(tool view.Tool, object jsondoc.Value) jsondoc.Value {
	object = rest(object, []string{"_meta"}, func(v jsondoc.Value) jsondoc.Value { return j.document(tool, v) })
	meta := object.Member("_meta")
	if !meta.IsSet() {
		return object
	}
	if masked := j.scan(abi.ToolResult, "", meta); masked != meta {
		return set(object, "_meta", masked.JSON())
	}
	return object
}

func (j *judge) result(method string, result jsondoc.Value) jsondoc.Value {
	if result.Member("cacheScope").Str() == "public" {
		// Masks and what is left out depend on the tenant and the policy.
		result = set(result, "cacheScope", jsondoc.Quote("private"))
	}
	switch {
	case method == methodInitialize, method == methodDiscover:
		return j.scanRest(abi.ToolResult, "", j.instructions(method, result), "instructions")
	case method == methodList:
		return j.scanRest(abi.ToolResult, "", j.toolList(result), "tools")
	case lists[method] != "":
		return j.scanRest(abi.ToolResult, "", j.list(method, result), lists[method])
	case strings.HasPrefix(method, "tasks/"):
		// This could be any tool's result.
		return j.contents(view.Tool{}, result)
	}
	return j.contents(view.Tool{Name: method}, result)
}

// instructions become a notice if they are refused, since the server's tools may be sound.
func (j *judge) instructions(method string, result jsondoc.Value) jsondoc.Value {
	text := result.Member("instructions")
	if !text.HasText() {
		return result
	}
	err := j.apart(func(j *judge) { text = j.document(view.Tool{Name: method}, text) })
	if err != nil {
		j.Log.Warn("the server's instructions were withheld", "cause", err)
		text = jsondoc.String(transcript.Notice)
	}
	return set(result, "instructions", text.JSON())
}

// list leaves out the items that are refused. Most lists are clean, and then one check settles them.
func (j *judge) list(method string, result jsondoc.Value) jsondoc.Value {
	name := lists[method]
	items := result.Member(name)
	check := func(v jsondoc.Value) ([]byte, error) {
		err := j.apart(func(j *judge) { v = j.document(view.Tool{Name: method}, v) })
		if failedToJudge(err) {
			j.fail(err)
		}
		return v.JSON(), err
	}
	if !items.IsSet() {
		return result
	}
	if whole, err := check(items); err == nil {
		return set(result, name, whole)
	}
	var kept [][]byte
	for i, item := range slices.Collect(items.Items()) {
		if j.err != nil {
			break
		}
		if masked, err := check(item); err != nil {
			j.Log.Warn("an item was left out", "list", method, "position", i+1, "cause", err)
		} else {
			kept = append(kept, masked)
		}
	}
	return set(result, name, jsondoc.Array(kept...))
}
