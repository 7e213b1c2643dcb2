package mcp

import (
	"context"
	"errors"
	"fmt"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

const (
	maxCatalogueBytes = 32 << 20
	maxPages          = 1000
)

// A catalogue holds the tools that a server has listed since it last said that they changed.
type catalogue struct {
	byName map[string]tool
	bytes  int
	// complete is true once every page has been read.
	complete bool
}

// A tool is a definition. The zero tool is one that the server does not list.
type tool struct {
	definition jsondoc.Value
	// refused says why it is left out.
	refused error
}

func (c *catalogue) add(name string, t tool) error {
	const overhead = 256
	if old, known := c.byName[name]; known {
		c.bytes -= overhead + len(old.definition.JSON())
	}
	c.bytes += overhead + len(t.definition.JSON())
	if c.bytes > maxCatalogueBytes {
		*c = catalogue{}
		return fmt.Errorf("the MCP server's tool definitions are larger than %d MiB", maxCatalogueBytes>>20)
	}
	if c.byName == nil {
		c.byName = map[string]tool{}
	}
	c.byName[name] = t
	return nil
}

// toolList leaves out the tools that are poisoned or held.
func (j *judge) toolList(result jsondoc.Value) jsondoc.Value {
	var kept [][]byte
	for definition := range result.Member("tools").Items() {
		masked, err := j.admitTool(definition.Clone())
		if j.err != nil {
			break
		}
		if err != nil {
			j.Log.Warn("a tool was left out", "tool", definition.Member("name").Str(), "cause", err)
			continue
		}
		kept = append(kept, masked.JSON())
	}
	return set(result, "tools", jsondoc.Array(kept...))
}

// admitTool returns a definition as the client may see it, or why it may not. The judge fails if that cannot be told.
func (j *judge) admitTool(definition jsondoc.Value) (masked jsondoc.Value, refused error) {
	name := definition.Member("name").Str()
	err := j.apart(func(j *judge) { masked = j.document(view.Tool{Name: methodList}, definition) })
	switch {
	case failedToJudge(err):
		j.fail(err)
		return masked, err
	case errors.Is(err, errWithheld):
		refused = errors.New("this tool's definition did not pass a safety check")
	case err != nil:
		refused = errors.New("this tool's definition was refused: " + j.explain(err))
	case name == "" || masked.Member("name").Str() != name:
		refused = errors.New("this tool's name is missing or needs masking")
	default:
		refused = j.holdIfChanged(name, definition, masked)
	}
	j.fail(j.tools.add(name, tool{definition, refused}))
	return masked, refused
}

// findTool returns the definition that a call is made under. A client may have its list from an earlier connection,
// so a tool that this one has not seen is looked up.
func (s *session) findTool(ctx context.Context, m message, name string, via route) (tool, error) {
	s.mu.Lock()
	t, known := s.tools.byName[name]
	complete := s.tools.complete
	s.mu.Unlock()
	if !known && !complete {
		return s.listTools(ctx, m, name, via)
	}
	if t.refused == nil {
		return t, nil
	}
	// Someone may have accepted it since.
	err := s.decide(ctx, func(j *judge) { _, t.refused = j.admitTool(t.definition) })
	return t, err
}

// listTools reads the server's list, and returns the named tool.
func (s *session) listTools(ctx context.Context, m message, name string, via route) (found tool, _ error) {
	via.release = func() {}
	var meta, cursor []byte
	if m.version() != "" {
		meta = jsondoc.Object{}.Text(metaVersion, m.version()).Add(metaCapabilities, []byte("{}")).JSON()
	}
	for range maxPages {
		params := jsondoc.Object{}.Add("_meta", meta).Add("cursor", cursor).JSON()
		response, err := s.forward(ctx, request(jsondoc.Quote(newID()), methodList, params), via)
		if err != nil {
			return found, err
		}
		// A server that answers with an error has shown no definition, and will answer the call for itself.
		result := response.Member("result")
		next := result.Member("nextCursor")
		err = s.decide(ctx, func(j *judge) {
			j.toolList(result)
			if t, listed := s.tools.byName[name]; listed {
				found = t
			}
			s.tools.complete = j.err == nil && result.IsSet() && !next.HasText()
		})
		if err != nil || !next.HasText() {
			return found, err
		}
		cursor = next.JSON()
	}
	return found, fmt.Errorf("the MCP server's list of tools has more than %d pages", maxPages)
}
