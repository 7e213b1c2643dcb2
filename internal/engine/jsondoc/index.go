package jsondoc

import (
	"bytes"
	"slices"
)

// A tree indexes JSON text in place, so that edits leave every other byte alone.
type tree struct {
	raw []byte
	// slots has one for each value, in document order. An object's children alternate between keys and values.
	// The slot of a short number, true, false or null is its offset, since a list can have one in every two bytes.
	// Any other slot is negative: the complement of an index into nodes.
	slots []int32
	nodes []node
	// owner is the string that held raw, for JSON nested in a string.
	owner Value
	// quoted holds the long strings of a Draft.
	quoted []quoted
	// indexes makes stepping through a long array by path linear.
	indexes map[int32][]int32
}

type node struct {
	start, end int32
	// next is the first slot that is not a descendant's.
	next int32
}

// onlyNode is the slots of a tree of one node.
var onlyNode = []int32{^0}

const (
	// maxBare bounds the search for the end of such a value.
	maxBare = 32
	// countedSize is the size from which counting first is cheaper than the copies that growing leaves behind.
	countedSize = 64 << 10
	// One value in so many bytes costs less than the bytes do.
	sparse = 64
)

// Census bounds what a text can hold, counting JSON that lies inside its strings too.
type Census struct {
	// Values counts every key and value, and Nodes the costlier ones: strings, lists, objects and, unless
	// they are sparse, nulls.
	Values, Nodes int
}

// TakeCensus reads raw many times faster than Parse does.
func TakeCensus(raw []byte) Census {
	count := func(c byte) int { return bytes.Count(raw, []byte{c}) }
	openings := count('[') + count('{')
	c := Census{Values: 1 + count(',') + count(':') + openings, Nodes: count('"')/2 + openings}
	// Looking for a word takes five times as long as all the rest.
	if c.Values-c.Nodes > len(raw)/sparse {
		c.Nodes += bytes.Count(raw, Null)
	}
	return c
}

// newTree has room for a conversation's values, most of which are long strings.
func newTree(raw []byte) *tree {
	const bytesPerValue, most = 48, 16 << 10
	size := min(8+len(raw)/bytesPerValue, most)
	return &tree{raw: raw, slots: make([]int32, 0, size), nodes: make([]node, 0, size)}
}

func (t *tree) addSlot(slot int32) {
	if len(t.slots) == cap(t.slots) && len(t.raw) >= countedSize {
		size := TakeCensus(t.raw)
		t.slots = slices.Grow(t.slots, max(1, size.Values-len(t.slots)))
		t.nodes = slices.Grow(t.nodes, max(0, size.Nodes-len(t.nodes)))
	}
	t.slots = append(t.slots, slot)
}

// add returns the node's index in nodes.
func (t *tree) add(n node) int {
	t.addSlot(^int32(len(t.nodes)))
	t.nodes = append(t.nodes, n)
	return len(t.nodes) - 1
}

func (t *tree) addScalar(start, end int32) {
	if start < end && end-start <= maxBare && isBare(t.raw[start]) {
		t.addSlot(start)
		return
	}
	t.add(node{start, end, int32(len(t.slots)) + 1})
}

// isBare reports whether a byte can be part of a scalar that has no quotes.
func isBare(c byte) bool {
	switch c {
	case '-', '+', '.', 'E':
		return true
	}
	return '0' <= c && c <= '9' || 'a' <= c && c <= 'z'
}

func (t *tree) start(i int32) int32 {
	slot := t.slots[i]
	if slot >= 0 {
		return slot
	}
	return t.nodes[^slot].start
}

func (t *tree) next(i int32) int32 {
	slot := t.slots[i]
	if slot >= 0 {
		return i + 1
	}
	return t.nodes[^slot].next
}

func (t *tree) node(i int32) node {
	slot := t.slots[i]
	if slot < 0 {
		return t.nodes[^slot]
	}
	end := slot + 1
	for int(end) < len(t.raw) && isBare(t.raw[end]) {
		end++
	}
	return node{slot, end, i + 1}
}

// appendDoubling spares a long list the five copies of itself that append's gentler growth leaves behind.
func appendDoubling[T any](list []T, item T) []T {
	if len(list) == cap(list) {
		list = slices.Grow(list, len(list))
	}
	return append(list, item)
}
