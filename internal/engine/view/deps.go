package view

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// FixDeps puts members, given as JSON, into Deps in place of the caller's. It also drops those that differ from
// them only in case, which a guard's JSON decoder may take for the same.
func (c *Context) FixDeps(fixed map[string][]byte) {
	if len(fixed) == 0 {
		return
	}
	names := slices.Sorted(maps.Keys(fixed))
	var deps jsondoc.Object
	if claimed, _ := c.deps(); claimed.Kind() == abi.Object {
		var dropped []string
		for key := range claimed.Members() {
			if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, key.Str()) }) {
				dropped = append(dropped, key.Str())
			}
		}
		deps = claimed.Without(dropped...)
	}
	for _, name := range names {
		deps = deps.Add(name, fixed[name])
	}
	c.Deps, c.EncodeDeps = jsondoc.Assembled(deps.JSON()), nil
}
