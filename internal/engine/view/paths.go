package view

import (
	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Lookup returns the value at a path, derived ones included. Only reading /context/deps or /masked can fail.
func (r *Request) Lookup(path string) (jsondoc.Value, error) {
	switch first, rest := jsondoc.CutPointer(path); {
	case path == "":
		return r.whole()
	case first == "stage":
		return jsondoc.String(string(r.Stage)).At(rest), nil
	case first == "context":
		return r.lookupContext(rest)
	case first == "tool" && r.Tool != nil:
		return r.Tool.lookup(rest), nil
	case first == "messages" && r.History != nil:
		return r.shown().List().At(rest), nil
	case first == "output":
		return r.output().At(rest), nil
	case first == "masked":
		masked, err := r.lookupMasked()
		return masked.At(rest), err
	case first == "aside" && r.Aside:
		return jsondoc.Assembled([]byte("true")).At(rest), nil
	case first == "aside":
		// A key of the caller's own must not switch a guard off.
		return jsondoc.Value{}, nil
	}
	return r.sent.At(path), nil
}

func (t *Tool) lookup(path string) jsondoc.Value {
	switch first, rest := jsondoc.CutPointer(path); {
	case path == "":
		return jsondoc.Assembled(jsondoc.Assembled(t.JSON()).With("arguments", transcript.ArgumentsJSON(t.arguments())))
	case first == "arguments" && t.arguments().HasText():
		return t.arguments().At(rest)
	case first == "arguments":
		return jsondoc.Assembled(transcript.ArgumentsJSON(t.arguments())).At(rest)
	case t.sent.IsSet():
		return t.sent.At(path)
	case first == "result":
		return t.Result.At(rest)
	case first == "name":
		return jsondoc.String(t.Name).At(rest)
	case first == "id" && t.ID != "":
		return jsondoc.String(t.ID).At(rest)
	}
	return jsondoc.Value{}
}

func (r *Request) lookupContext(path string) (jsondoc.Value, error) {
	switch first, rest := jsondoc.CutPointer(path); {
	case path == "":
		return r.assemble(r.Context.sent, "/context/", "run_id", "session_id", "tenant", "turn", "usage", "deps")
	case first == "entries" && r.History == nil:
		return jsondoc.Assembled(jsondoc.Array()).At(rest), nil
	case first == "entries":
		return r.shown().Listed(rest), nil
	case first == "outline" && r.History == nil:
		return jsondoc.Value{}, nil
	case first == "outline":
		return r.shown().Outline().At(rest), nil
	case first == "deps":
		return r.lookupDeps(rest)
	default:
		return r.Context.member(first).At(rest), nil
	}
}

func (r *Request) lookupDeps(path string) (jsondoc.Value, error) {
	deps, err := r.Context.deps()
	first, rest := jsondoc.CutPointer(path)
	if !r.Context.Proxied || path != "" && first != "proxy" {
		return deps.At(path), err
	}
	model := r.Context.Model.JSON()
	if model == nil {
		model = jsondoc.Null
	}
	own := jsondoc.Object{}.Add("model", model)
	if r.Context.Client != "" {
		own = own.Text("client", r.Context.Client)
	}
	if r.Field != "" {
		own = own.Text("field", string(r.Field))
	}
	if path == "" {
		return jsondoc.Assembled(deps.With("proxy", own.JSON())), err
	}
	return jsondoc.Assembled(own.JSON()).At(rest), err
}

// assemble returns an object as it was sent, with the named members as Lookup gives them.
func (r *Request) assemble(sent jsondoc.Value, prefix string, names ...string) (jsondoc.Value, error) {
	out := sent.Without(names...)
	for _, name := range names {
		v, err := r.Lookup(prefix + name)
		if err != nil {
			return jsondoc.Value{}, err
		}
		out = out.Add(name, v.JSON())
	}
	return jsondoc.Assembled(out.JSON()), nil
}

func (r *Request) whole() (jsondoc.Value, error) {
	return r.assemble(r.sent, "/", "stage", "messages", "output", "aside", "tool", "context")
}

// Expanded returns the request for a guard that cannot read by path: with "text", and with
// the context and the tool as Lookup gives them.
func (r *Request) Expanded(scope Scope) ([]byte, error) {
	whole, err := r.whole()
	if whole.Kind() == abi.Absent {
		return nil, err
	}
	return whole.With("text", jsondoc.Quote(r.Text(scope).String)), nil
}
