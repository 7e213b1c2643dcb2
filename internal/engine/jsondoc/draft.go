package jsondoc

import "github.com/guardrail/guardrail/abi"

// minTrusted is the length from which skipping a string repays the cost of doing so.
const minTrusted = 128

// A Draft is JSON that the host is writing. It knows which long strings it quoted itself, so they need no second reading.
type Draft struct {
	JSON []byte
	// trusted holds the insides of those strings, in order.
	trusted [][2]int
}

// Quote appends s as a JSON string.
func (d *Draft) Quote(s string) {
	start := len(d.JSON)
	if d.JSON = AppendQuote(d.JSON, s); len(s) >= minTrusted {
		d.trusted = append(d.trusted, [2]int{start + 1, len(d.JSON) - 1})
	}
}

// Parse is the function Parse. It indexes the JSON with the trusted strings emptied, and then puts them back.
func (d *Draft) Parse() (Value, error) {
	if len(d.trusted) == 0 || len(d.JSON) > abi.MaxRequestBytes {
		return Parse(d.JSON)
	}
	size := len(d.JSON)
	for _, inside := range d.trusted {
		size -= inside[1] - inside[0]
	}
	outline, from := make([]byte, 0, size), 0
	for _, inside := range d.trusted {
		outline, from = append(outline, d.JSON[from:inside[0]]...), inside[1]
	}
	root, err := Parse(append(outline, d.JSON[from:]...))
	if err != nil {
		return Parse(d.JSON) // for the place of the fault
	}
	root.tree.raw = d.JSON
	restoring := refill{tree: root.tree, insides: d.trusted}
	restoring.visit(0)
	return root, nil
}

// A refill moves the nodes of an outline to their places in the whole.
type refill struct {
	*tree
	insides [][2]int
	shift   int32
}

func (r *refill) visit(i int32) {
	if r.slots[i] >= 0 {
		r.slots[i] += r.shift
		return
	}
	n := &r.nodes[^r.slots[i]]
	if n.start += r.shift; len(r.insides) > 0 && int(n.start)+1 == r.insides[0][0] {
		r.shift, r.insides = r.shift+int32(r.insides[0][1]-r.insides[0][0]), r.insides[1:]
	}
	for child := i + 1; child < n.next; child = r.next(child) {
		r.visit(child)
	}
	n.end += r.shift
}
