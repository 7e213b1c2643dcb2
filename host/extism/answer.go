package extism

import (
	"encoding/json"
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

var errAnswer = errors.New(`gave no verdict; answer with the JSON false, true, null, a string, or an object with "blocked"`)

// record turns a plug-in's answer into the calls that a guard would have made.
func record(c *guest.Call, answer []byte) error {
	v, err := jsondoc.Parse(answer)
	if err != nil {
		return errAnswer
	}
	switch v.Kind() {
	case abi.Null:
	case abi.Bool:
		if string(v.JSON()) == "true" {
			c.Truthy()
		}
	case abi.String:
		if reason := v.Bytes(); len(reason) > 0 {
			c.Block(reason)
		}
	case abi.Object:
		return recordObject(c, answer)
	default:
		return errAnswer
	}
	return nil
}

func recordObject(c *guest.Call, answer []byte) error {
	var a struct {
		Blocked       *bool
		NeedsApproval *bool `json:"needs_approval"`
		Reason        string
		Spans         []struct {
			Start, End *int
			Label      string
		}
	}
	// An object with none of these, such as {"block": true}, must not read as a pass.
	if json.Unmarshal(answer, &a) != nil || a.Blocked == nil && a.NeedsApproval == nil && a.Spans == nil {
		return errAnswer
	}
	for _, span := range a.Spans {
		if span.Start == nil || span.End == nil {
			return errors.New(`gave a span without "start" and "end"`)
		}
		if err := c.Span(*span.Start, *span.End, []byte(span.Label)); err != nil {
			return err
		}
	}
	switch {
	case a.Blocked != nil && *a.Blocked:
		c.Block([]byte(a.Reason))
	case a.NeedsApproval != nil && *a.NeedsApproval:
		c.Ask([]byte(a.Reason))
	case a.Blocked == nil && len(a.Spans) > 0:
		c.Block([]byte(a.Reason))
	}
	return nil
}
