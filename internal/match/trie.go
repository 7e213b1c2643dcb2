package match

import "math/bits"

// A trie holds strings of runes. All its edges share one open-addressed table, which stays small and quick whether a
// node has three children or, as in Chinese, three thousand.
type trie struct {
	edges []edge
	shift uint8
	ends  []bool // by node: a string ends here
}

// An edge leads from a node to another on a rune. Node 0 is the root, so to is 0 in an empty slot.
type edge struct {
	from, to int32
	on       rune
}

func newTrie() trie {
	t := trie{ends: []bool{false}}
	t.resize(256)
	return t
}

func (t *trie) slot(from int32, on rune) *edge {
	const goldenRatio = 0x9E3779B97F4A7C15
	for i := (uint64(from)<<21 | uint64(on)) * goldenRatio >> t.shift; ; i++ {
		if e := &t.edges[i&uint64(len(t.edges)-1)]; e.to == 0 || e.from == from && e.on == on {
			return e
		}
	}
}

// next returns 0 if there is no such edge.
func (t *trie) next(from int32, on rune) int32 { return t.slot(from, on).to }

func (t *trie) add(key []rune) {
	var node int32
	for _, r := range key {
		if 2*len(t.ends) > len(t.edges) {
			t.resize(2 * len(t.edges))
		}
		e := t.slot(node, r)
		if e.to == 0 {
			*e = edge{from: node, to: int32(len(t.ends)), on: r}
			t.ends = append(t.ends, false)
		}
		node = e.to
	}
	t.ends[node] = true
}

func (t *trie) resize(size int) {
	old := t.edges
	t.edges, t.shift = make([]edge, size), uint8(64-bits.TrailingZeros(uint(size)))
	for _, e := range old {
		if e.to != 0 {
			*t.slot(e.from, e.on) = e
		}
	}
}
