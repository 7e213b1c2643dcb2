// Package memo remembers what was worked out from a text, in bounded memory and without the text.
//
//	key := memo.Begin("verdict").Bytes(text).End()
//	if note, ok := table.Get(key); ok { ... }
//	table.Put(key, memo.Seal(key, reason))
//
// The table keeps half of a key. The other half encrypts what could quote the text, so only one who brings the text
// again can read that.
package memo

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/binary"
	"sync"
)

const (
	// maxBytes bounds a Table. What has not been used while half of that was filled is forgotten.
	maxBytes = 32 << 20
	shards   = 16
	// generationBytes is also the most that one note may have.
	generationBytes = maxBytes / shards / 2
	// slotBytes is about what a map needs for a key and its place.
	slotBytes = 40
)

// Table holds notes by their keys. The zero Table is empty, and it is safe for concurrent use.
type Table struct{ shards [shards]shard }

type shard struct {
	mu         sync.Mutex
	young, old generation
}

// A generation has no pointers but its two own, so the garbage collector need not walk it.
type generation struct {
	// A map is quickest with keys of one word, so the place has the name's other word.
	places map[uint64]place
	notes  []byte
}

type name [2]uint64

type place struct {
	rest       uint64
	start, end uint32
}

func (t *Table) find(key Sum) (*shard, name) {
	return &t.shards[key[0]>>32%shards], name(key[:2])
}

// Get returns a note. The caller must not change it.
func (t *Table) Get(key Sum) (note []byte, ok bool) {
	s, n := t.find(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	if note, ok = s.young.get(n); ok {
		return note, true
	}
	if note, ok = s.old.get(n); ok {
		s.put(n, note)
	}
	return note, ok
}

// Put keeps a note, which may be empty, unless it is very large.
func (t *Table) Put(key Sum, note []byte) {
	if len(note) > generationBytes {
		return
	}
	s, n := t.find(key)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.put(n, note)
}

func (g *generation) get(n name) ([]byte, bool) {
	p, ok := g.places[n[0]]
	if !ok || p.rest != n[1] {
		return nil, false
	}
	return g.notes[p.start:p.end:p.end], true
}

func (s *shard) put(n name, note []byte) {
	g := &s.young
	if g.places == nil || slotBytes*len(g.places)+len(g.notes)+len(note) > generationBytes {
		s.old, s.young = s.young, generation{places: map[uint64]place{}}
	}
	g.places[n[0]] = place{n[1], uint32(len(g.notes)), uint32(len(g.notes) + len(note))}
	g.notes = append(g.notes, note...)
}

func cipherOf(key Sum) cipher.AEAD {
	var secret [16]byte
	binary.LittleEndian.PutUint64(secret[:], key[2])
	binary.LittleEndian.PutUint64(secret[8:], key[3])
	block, _ := aes.NewCipher(secret[:])
	aead, _ := cipher.NewGCMWithRandomNonce(block)
	return aead
}

// Seal encrypts a note under the half of its key that no Table keeps.
func Seal(key Sum, note []byte) []byte { return cipherOf(key).Seal(nil, nil, note, nil) }

// Open undoes Seal.
func Open(key Sum, sealed []byte) (note []byte, ok bool) {
	note, err := cipherOf(key).Open(nil, nil, sealed, nil)
	return note, err == nil
}
