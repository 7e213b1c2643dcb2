package meter

import (
	"bytes"
	"slices"
)

func (m *module) dataCountSection(r *reader, out []byte) []byte {
	n := r.u32()
	if n > maxSegments {
		r.tooMany("data segments", uint64(n), maxSegments)
	}
	m.numbersData = true
	return appendUnsigned(out, int(n))
}

const (
	// maxGap is the most zeros that are written out to join two data segments.
	maxGap = 64
	// maxJoined bounds the segments that each gap is held against.
	maxJoined = 256
)

// A dataSegment's address is negative if it is not plain.
type dataSegment struct {
	head, bytes []byte
	address     int
}

func (s dataSegment) end() int { return s.address + len(s.bytes) }

// dataSection joins neighbouring segments, unless the code can refer to them by number. Go's linker emits
// tens of thousands, and starting an instance takes wazero as long over each as over kilobytes of data.
func (m *module) dataSection(r *reader, out []byte) []byte {
	var segments []dataSegment
	r.each(r.count("data segments", maxSegments), func(int) {
		head := m.dataHead(r, nil)
		size := r.count("bytes of data", maxModuleSize)
		start := r.pos
		r.skip(size)
		next := dataSegment{head, slices.Clip(r.since(start)), plainAddress(head)}
		if m.numbersData || !canJoin(segments, next.address) {
			segments = append(segments, next)
			return
		}
		last := &segments[len(segments)-1]
		last.bytes = append(append(last.bytes, make([]byte, next.address-last.end())...), next.bytes...)
	})
	m.segments += len(segments)
	out = appendUnsigned(out, len(segments))
	for _, s := range segments {
		out = appendSized(append(out, s.head...), s.bytes)
	}
	return out
}

// canJoin reports whether the last segment can be padded up to an address without erasing what another wrote.
func canJoin(segments []dataSegment, address int) bool {
	if len(segments) == 0 || len(segments) > maxJoined {
		return false
	}
	end := segments[len(segments)-1].end()
	return end <= address && address <= end+maxGap && !slices.ContainsFunc(segments, func(s dataSegment) bool {
		return s.address < 0 || s.address < address && end < s.end()
	})
}

// dataHead copies what precedes a segment's bytes.
func (m *module) dataHead(r *reader, out []byte) []byte {
	flags := r.u32()
	out = append(out, byte(flags))
	switch flags {
	case 0:
		return m.constant(r, out)
	case 1:
	case 2:
		if r.u32() != 0 {
			r.unsupported(featureMultiMemory)
		}
		return m.constant(r, append(out, 0))
	default:
		r.fail("unknown data segment flags %#x", flags)
	}
	return out
}

// plainAddress returns the address in a head that is written in the shortest way, and so is valid. Otherwise it is negative.
func plainAddress(head []byte) int {
	if len(head) < 2 {
		return -1
	}
	at := int(int32((&reader{data: head[2:]}).signed(32)))
	if !bytes.Equal(head, append(make(code, 0, 8), 0).i32(at).op(opEnd)) {
		return -1
	}
	return at
}
