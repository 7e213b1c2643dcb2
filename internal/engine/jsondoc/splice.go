package jsondoc

import (
	"slices"
	"sort"

	"github.com/guardrail/guardrail/abi"
)

// A Splice is an edit that only gives strings other words. Every value keeps its place in the index, so nothing needs
// to be read again.
type Splice struct {
	from, to *tree
	// changed holds the slots of the strings, in order.
	changed []int32
}

// Splice is Edited for a whole document. It reports false unless each replacement puts a string that is not empty in
// the place of one of its strings.
func (v Value) Splice(all []Replacement) (_ *Splice, ok bool) {
	for _, r := range all {
		isString := len(r.New) > len(`""`) && r.New[0] == '"'
		if !isString || v.index != 0 || !v.Holds(r.Old) || r.Old.Kind() != abi.String {
			return nil, false
		}
	}
	edits := v.inside(all)
	s := &Splice{from: v.tree, to: &tree{raw: v.replace(edits), slots: slices.Clone(v.tree.slots), nodes: slices.Clone(v.tree.nodes)}}
	// What lies at or after ends[i] moves by shifts[i+1].
	ends, shifts := make([]int32, 0, len(edits)), []int32{-v.tree.start(0)}
	for i, r := range edits {
		s.changed = append(s.changed, r.Old.index)
		ends = append(ends, v.tree.node(r.Old.index).end)
		shifts = append(shifts, shifts[i]+int32(len(r.New)-len(r.Old.JSON())))
	}
	passed := 0
	for i, slot := range s.to.slots {
		start := v.tree.start(int32(i))
		for passed < len(ends) && ends[passed] <= start {
			passed++
		}
		if slot >= 0 {
			s.to.slots[i] += shifts[passed]
			continue
		}
		n := &s.to.nodes[^slot]
		within := passed
		for within < len(ends) && ends[within] <= n.end {
			within++
		}
		n.start += shifts[passed]
		n.end += shifts[within]
	}
	return s, true
}

// Move returns a value's counterpart in the edited document. A value of another document stays as it is.
func (s *Splice) Move(v Value) Value {
	if v.tree == s.from {
		v.tree = s.to
	}
	return v
}

// Len counts the strings that changed.
func (s *Splice) Len() int { return len(s.changed) }

// Within counts those that are, or lie inside, a value of the document as it was.
func (s *Splice) Within(v Value) int {
	if v.tree != s.from {
		return 0
	}
	before := func(slot int32) int {
		return sort.Search(len(s.changed), func(i int) bool { return s.changed[i] >= slot })
	}
	return before(v.tree.next(v.index)) - before(v.index)
}
