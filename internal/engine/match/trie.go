package match

import "math/bits"

// A trie holds strings of runes. All its edges share one open-addressed table, which stays small and quick whether a
// node has three children or, as in Chinese, three thousand.
type trie struct {
	edges  []edge
	shift  uint8
	size   int                  // edges in use
	starts [1 << 16 / 64]uint64 // the low 16 bits of every first rune
}

// An edge leads from a node to another on a rune. Node 0 is the root, so to is 0 in an empty slot.
type edge struct {
	from, to int32
	on       rune
	// ahead describes the node led to, so that a walk can mostly stop without another cache miss: a bit for each
	// child's rune, modulo 31, and endBit.
	ahead uint32
}

const endBit = 1 << 31

func childBit(r rune) uint32 { return 1 << (uint32(r) % 31) }

func (e *edge) ends() bool { return e.ahead&endBit != 0 }

func (e *edge) mayLeadTo(r rune) bool { return e.ahead&childBit(r) != 0 }

func (t *trie) mayStart(r rune) bool { return t.starts[uint16(r)/64]&(1<<(uint16(r)%64)) != 0 }

// goldenRatio spreads keys over a table.
const goldenRatio = 0x9E3779B97F4A7C15

// find returns the place of the edge, or of the empty slot where it belongs.
func (t *trie) find(from int32, on rune) uint64 {
	for i := (uint64(on)<<32 | uint64(from)) * goldenRatio >> (t.shift % 64); ; i++ {
		i &= uint64(len(t.edges) - 1)
		if e := &t.edges[i]; e.to == 0 || e.from == from && e.on == on {
			return i
		}
	}
}

func (t *trie) slot(from int32, on rune) *edge { return &t.edges[t.find(from, on)] }

// add takes a key that is not empty, and that leaves the table at most half full.
func (t *trie) add(key []rune) {
	t.starts[uint16(key[0])/64] |= 1 << (uint16(key[0]) % 64)
	var node int32
	for i, r := range key {
		e := t.slot(node, r)
		if e.to == 0 {
			t.size++
			*e = edge{from: node, to: int32(t.size), on: r}
		}
		if i+1 < len(key) {
			e.ahead |= childBit(key[i+1])
		} else {
			e.ahead |= endBit
		}
		node = e.to
	}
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
