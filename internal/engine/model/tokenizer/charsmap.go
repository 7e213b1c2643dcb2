package tokenizer

import (
	"bytes"
	"encoding/binary"
	"errors"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A charsmap is SentencePiece's compiled normalization: a double-array trie over the bytes of what is replaced,
// whose leaves point to replacements that each end in a zero byte.
type charsmap struct {
	units        []uint32
	replacements []byte
}

// maxReplacement is in bytes. The longest that Unicode has takes 33.
const maxReplacement = 64

func readCharsmap(data []byte) (*charsmap, error) {
	damaged := errors.New(`"precompiled_charsmap" is damaged`)
	if len(data) < 4 {
		return nil, damaged
	}
	size, data := uint64(binary.LittleEndian.Uint32(data)), data[4:]
	if size < 4 || size > uint64(len(data)) {
		return nil, damaged
	}
	m := &charsmap{units: make([]uint32, size/4), replacements: data[size:]}
	for i := range m.units {
		m.units[i] = binary.LittleEndian.Uint32(data[4*i:])
	}
	for replacement := range bytes.SplitSeq(m.replacements, []byte{0}) {
		if len(replacement) > maxReplacement {
			return nil, damaged
		}
	}
	return m, nil
}

func (m *charsmap) normalize(x text) text {
	// The reference looks up a short cluster whole, and only a longer or unknown one by its characters.
	const shortCluster = 6
	out := make(text, 0, len(x))
	rest, state := x.String(), -1
	for rest != "" {
		var cluster string
		cluster, rest, _, state = uniseg.FirstGraphemeClusterInString(rest, state)
		length := utf8.RuneCountInString(cluster)
		if to, found := m.lookup(cluster); found && len(cluster) < shortCluster {
			out = out.put(to, x[:length])
		} else {
			out = m.appendEach(out, x[:length])
		}
		x = x[length:]
	}
	return out
}

func (m *charsmap) appendEach(out, x text) text {
	for i, c := range x {
		if to, found := m.lookup(string(c.r)); found {
			out = out.put(to, x[i:i+1])
		} else {
			out = append(out, c)
		}
	}
	return out
}

// The parts of a unit.
const (
	isValue    = 1 << 31
	labelBits  = isValue | 0xff
	hasLeaf    = 1 << 8
	wideOffset = 1 << 9
)

func offset(unit uint32) uint32 {
	if unit&wideOffset != 0 {
		return unit >> 10 << 8
	}
	return unit >> 10
}

// unit gives a place outside the array a label that no byte has.
func (m *charsmap) unit(i uint32) uint32 {
	if uint64(i) >= uint64(len(m.units)) {
		return ^uint32(0)
	}
	return m.units[i]
}

// lookup returns the replacement for the shortest prefix of key that has one.
func (m *charsmap) lookup(key string) (string, bool) {
	at := offset(m.unit(0))
	for _, b := range []byte(key) {
		at ^= uint32(b)
		unit := m.unit(at)
		if b == 0 || unit&labelBits != uint32(b) {
			break
		}
		at ^= offset(unit)
		if unit&hasLeaf == 0 {
			continue
		}
		start := int(m.unit(at) &^ isValue)
		if start >= len(m.replacements) {
			break
		}
		to, _, _ := bytes.Cut(m.replacements[start:], []byte{0})
		return string(to), true
	}
	return "", false
}
