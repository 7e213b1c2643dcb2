package server

import (
	"context"
	"errors"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/front/server/console"
)

func (c *call) console() { console.Serve(c, c.r, c.r.PathValue("file")) }

// maxPlayground is small because the answer repeats the text for each guard that marks some of it.
const maxPlayground = 256 << 10

type shownRun struct {
	Guard        string      `json:"guard"`
	Effect       host.Effect `json:"effect"`
	Reason       string      `json:"reason,omitempty"`
	Microseconds int64       `json:"microseconds"`
	// Text is what the guard saw, after the masks of those before it.
	Text  string      `json:"text,omitempty"`
	Spans []host.Span `json:"spans,omitempty"`
}

type showKey struct{}

// showRun is the observer that lets the playground see each run while its text is at hand.
func showRun(ctx context.Context, run host.GuardRun) {
	if show, ok := ctx.Value(showKey{}).(func(host.GuardRun)); ok && !run.Background {
		show(run)
	}
}

// playground is a real check whose answer also shows each guard's run.
func (c *call) playground() {
	if len(c.body) > maxPlayground {
		c.refuse(tooLarge(maxPlayground))
		return
	}
	var form console.Form
	if json.Unmarshal(c.body, &form, json.RejectUnknownMembers(true), jsontext.AllowInvalidUTF8(true)) != nil {
		c.refuse(wire.Invalid(errors.New(`the body must be an object with the strings "stage", "tool" and "text"`)))
		return
	}
	request, err := form.Request()
	if mistyped, ok := errors.AsType[*jsondoc.SyntaxError](err); ok {
		c.writeJSON(http.StatusOK, map[string]any{
			"mistyped": map[string]any{"line": mistyped.Line, "column": mistyped.Column, "cause": mistyped.Cause.Error()},
		})
		return
	}
	if err != nil {
		c.refuse(wire.Invalid(err))
		return
	}
	c.body = request
	c.checkAndShow()
}

func (c *call) checkAndShow() {
	runs := []shownRun{}
	show := func(run host.GuardRun) {
		shown := shownRun{Guard: run.Guard, Effect: run.Effect, Reason: run.Reason, Microseconds: run.Duration.Microseconds()}
		if run.Err != nil {
			shown.Reason = run.Err.Error()
		} else if len(run.Spans) > 0 {
			shown.Text, shown.Spans = run.Text(), run.Spans
		}
		runs = append(runs, shown)
	}
	c.r = c.r.WithContext(context.WithValue(c.r.Context(), showKey{}, show))
	d := c.checkBody()
	c.writeJSON(http.StatusOK, map[string]any{"decision": d, "runs": runs, "policy": c.Digest, "request_id": c.id})
}
