package match

import (
	"math/bits"
	"sync/atomic"
)

const (
	// stateBits is enough for the states of a dfa within maxDFAWeight.
	stateBits = 24
	// A wideTable is kept sparse, so that a step is nearly always in the first slot tried.
	slotsByStep = 4
	wideWeight  = 2 * slotsByStep * 8
)

// A wideTable holds a dfa's steps on characters beyond ASCII. Chinese has too many classes for a row to list them all.
// It has one writer at a time, and any number of readers.
type wideTable struct {
	// A slot has a state, a class and the next state, or is 0.
	slots []atomic.Uint64
	shift uint8
	used  int
}

func newWideTable(size int) *wideTable {
	return &wideTable{slots: make([]atomic.Uint64, size), shift: uint8(64 - bits.TrailingZeros(uint(size)))}
}

func wideKey(s state, class uint16) uint64 { return uint64(class)<<stateBits | uint64(s) }

// find returns the slot of a key, or the empty one where it belongs, and what it held.
func (t *wideTable) find(key uint64) (*atomic.Uint64, uint64) {
	for i := key * goldenRatio >> (t.shift % 64); ; i++ {
		slot := &t.slots[i&uint64(len(t.slots)-1)]
		if step := slot.Load(); step>>stateBits == key || step == 0 {
			return slot, step
		}
	}
}

// get returns the state that follows s on a class, or 0.
func (t *wideTable) get(s state, class uint16) state {
	_, step := t.find(wideKey(s, class))
	return state(step % (1 << stateBits))
}

// with adds a step, to t or to a larger copy of it.
func (t *wideTable) with(s state, class uint16, next state) *wideTable {
	if t.used*slotsByStep >= len(t.slots) {
		old := t.slots
		t = newWideTable(2 * len(old))
		for i := range old {
			if step := old[i].Load(); step != 0 {
				t.put(step)
			}
		}
	}
	t.put(wideKey(s, class)<<stateBits | uint64(next))
	return t
}

func (t *wideTable) put(step uint64) {
	slot, _ := t.find(step >> stateBits)
	slot.Store(step)
	t.used++
}
