package flow

import (
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/argument"
	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

type answer int8

const (
	no answer = iota
	maybe
	yes
)

// A condition wants one of some values under a name or a JSON Pointer.
type condition struct {
	name    string
	globs   glob.List
	scalars []string
}

type conditions []condition

func readConditions(table guard.Value) (all conditions, err error) {
	for name, wanted := range jsonview.Of(table).Members() {
		c, patterns := condition{name: name}, []string(nil)
		for option := range wanted.Items() {
			switch option.Kind() {
			case guard.String:
				patterns = append(patterns, option.Text())
			case guard.Object, guard.Array:
				return nil, errors.New(strconv.Quote(name) +
					` must be a glob, a number, true, false or a list of those; reach a nested value with a key such as "/customer/id"`)
			default:
				c.scalars = append(c.scalars, option.Text())
			}
		}
		if c.globs, err = glob.Compile(name, patterns); err != nil {
			return nil, err
		}
		all = append(all, c)
	}
	return all, nil
}

func (cs conditions) hold(object jsonview.Value) answer {
	all := yes
	for _, c := range cs {
		value, ambiguous := argument.Find(object, c.name)
		if ambiguous {
			all = maybe
		} else if !c.accepts(value) {
			return no
		}
	}
	return all
}

func (c condition) accepts(value jsonview.Value) bool {
	for item := range value.Items() {
		if item.Kind() != guard.String {
			if slices.Contains(c.scalars, item.Text()) {
				return true
			}
		} else if _, found := c.globs.FindAnyCase(item.Text()); found {
			return true
		}
	}
	return false
}

// resultJSON reads a result that is JSON, a string of JSON, or one text block of JSON.
func resultJSON(result guard.Value) jsonview.Value {
	if result.Len() == 1 && result.At("/0/type").String() == "text" {
		result = result.At("/0/text")
	}
	if text := result.String(); json.Valid([]byte(text)) {
		return jsonview.Value(strings.TrimSpace(text))
	}
	return ""
}
