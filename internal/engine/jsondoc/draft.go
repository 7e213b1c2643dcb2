package jsondoc

import (
	"sort"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
)

// minTrusted is the length from which skipping a string repays the cost of doing so.
const minTrusted = 128

// A Draft is JSON that the host is writing. It knows which long strings it quoted itself, so they need no second reading.
type Draft struct {
	JSON []byte
	// quoted holds those strings, in order.
	quoted []quoted
}

// A quoted is a string, and the place between its quotes.
type quoted struct {
	text       string
	start, end int
}

// Quote appends s as a JSON string.
func (d *Draft) Quote(s string) {
	if len(s) < minTrusted || !utf8.ValidString(s) {
		d.JSON = AppendQuote(d.JSON, s)
		return
	}
	start := len(d.JSON)
	d.JSON = appendValid(d.JSON, s)
	d.quoted = append(d.quoted, quoted{s, start + 1, len(d.JSON) - 1})
}

// Parse is the function Parse. It indexes the JSON with the quoted strings emptied, and then puts them back.
func (d *Draft) Parse() (Value, error) {
	if len(d.quoted) == 0 || len(d.JSON) > abi.MaxRequestBytes {
		return Parse(d.JSON)
	}
	size := len(d.JSON)
	for _, q := range d.quoted {
		size -= q.end - q.start
	}
	outline, from := make([]byte, 0, size), 0
	for _, q := range d.quoted {
		outline, from = append(outline, d.JSON[from:q.start]...), q.end
	}
	root, err := Parse(append(outline, d.JSON[from:]...))
	if err != nil {
		return Parse(d.JSON) // for the place of the fault
	}
	root.tree.raw, root.tree.quoted = d.JSON, d.quoted
	restoring := refill{tree: root.tree, left: d.quoted}
	restoring.visit(0)
	return root, nil
}

// drafted returns the string that a Draft made the value of, or "" if it did not keep one.
func (v Value) drafted() string {
	all, inside := v.tree.quoted, int(v.tree.start(v.index))+1
	i := sort.Search(len(all), func(i int) bool { return all[i].start >= inside })
	if i == len(all) || all[i].start != inside {
		return ""
	}
	return all[i].text
}

// A refill moves the nodes of an outline to their places in the whole.
type refill struct {
	*tree
	left  []quoted
	shift int32
}

func (r *refill) visit(i int32) {
	if r.slots[i] >= 0 {
		r.slots[i] += r.shift
		return
	}
	n := &r.nodes[^r.slots[i]]
	n.start += r.shift
	if len(r.left) > 0 && int(n.start)+1 == r.left[0].start {
		r.shift += int32(r.left[0].end - r.left[0].start)
		r.left = r.left[1:]
	}
	for child := i + 1; child < n.next; child = r.next(child) {
		r.visit(child)
	}
	n.end += r.shift
}
