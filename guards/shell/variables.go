package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

func (j *judge) assign(list []*syntax.Assign) {
	for _, a := range list {
		switch {
		case a.Name == nil:
			// An option such as -n, or a name that is quoted or computed.
			j.constants.obscured = true
		case a.Value != nil:
			j.set(a.Name.Value, j.join(a.Value, true))
		case a.Array != nil:
			var items []arg
			for _, item := range a.Array.Elems {
				items = append(items, j.join(item.Value, true))
			}
			j.set(a.Name.Value, joined(items))
		default:
			j.constants.assignments[a.Name.Value]++
		}
	}
}

func (j *judge) set(name string, value arg) {
	j.constants.assignments[name]++
	if j.allow != nil && steersPrograms(name) {
		j.block("sets a variable that changes what allowed commands run")
	}
	if commandVariables[name] && !value.dynamic() {
		j.script(value.text, stream{})
	}
	// Which assignment holds depends on branches, so an option or a device is not forgotten.
	old := j.vars[name]
	if value.fetched = value.fetched || old.fetched; strings.HasPrefix(old.text, "-") || isDisk(old.text) {
		value.text = old.text + " " + value.text
		j.spend(len(value.text))
	}
	j.vars[name] = value
}

func (j *judge) setPositional(args []arg) {
	j.vars["@"], j.vars["*"] = joined(args), joined(args)
	for i, a := range args[:min(len(args), 9)] {
		j.vars[string(rune('1'+i))] = a
	}
}
