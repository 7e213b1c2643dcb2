package memo

import (
	"crypto/rand"
	"encoding/binary"
	"hash"
	"sync"

	"github.com/minio/highwayhash"
)

// Sum is a keyed hash. The key is random and never leaves the process, so nobody can choose two texts with one Sum.
type Sum [4]uint64

var hashKey = func() []byte {
	key := make([]byte, highwayhash.Size)
	_, _ = rand.Read(key)
	return key
}()

// Then returns the Sum of a pair. It is for a few sums in a fixed order: long runs of it could be made to collide.
func (s Sum) Then(next Sum) Sum {
	const odd = 0x9e3779b97f4a7c15
	for i := range s {
		s[i] = s[i]*odd + next[i]
	}
	return s
}

// Plus returns the Sum of a set that has one more member.
func (s Sum) Plus(member Sum) Sum {
	for i := range s {
		s[i] += member[i]
	}
	return s
}

// Hasher makes the Sum of a sequence of fields.
type Hasher struct {
	state hash.Hash
	// short gathers small fields, since each write has a cost of its own.
	short []byte
}

const shortField = 256

var hashers = sync.Pool{New: func() any {
	state, _ := highwayhash.New(hashKey)
	return &Hasher{state: state}
}}

// Begin returns a Hasher, which is good until its End. Sums of different kinds never meet.
func Begin(kind string) *Hasher { return hashers.Get().(*Hasher).Text(kind) }

// Int adds a number.
func (h *Hasher) Int(n int) *Hasher {
	h.short = binary.AppendVarint(h.short, int64(n))
	return h
}

// Bool adds a flag.
func (h *Hasher) Bool(flag bool) *Hasher {
	if flag {
		return h.Int(1)
	}
	return h.Int(0)
}

// Text adds a string.
func (h *Hasher) Text(s string) *Hasher {
	h.Int(len(s))
	h.short = append(h.short, s...)
	return h
}

// Bytes adds a field of any size.
func (h *Hasher) Bytes(field []byte) *Hasher {
	h.Int(len(field))
	if len(field) <= shortField && len(h.short) <= shortField {
		h.short = append(h.short, field...)
		return h
	}
	h.flush()
	_, _ = h.state.Write(field)
	return h
}

func (h *Hasher) flush() {
	_, _ = h.state.Write(h.short)
	h.short = h.short[:0]
}

// End returns the Sum.
func (h *Hasher) End() (s Sum) {
	h.flush()
	raw := h.state.Sum(h.short)
	for i := range s {
		s[i] = binary.LittleEndian.Uint64(raw[8*i:])
	}
	clear(raw[:cap(raw)])
	h.short = raw[:0]
	h.state.Reset()
	hashers.Put(h)
	return s
}
