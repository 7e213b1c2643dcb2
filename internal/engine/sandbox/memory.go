package sandbox

import (
	"bytes"
	"slices"

	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/wasilibs/wazero-helpers/allocator"
)

const wasmPage = 64 << 10

// memory is an instance's linear memory. It reserves address space up to the limit, so growing never copies.
type memory struct {
	cell  *Cell
	space experimental.LinearMemory
	data  []byte
	// counted is how much of it the cell has paid for.
	counted uint64
	// shrinkTo, if not nil, is the answer to the next Reallocate.
	shrinkTo []byte
}

func (c *Cell) allocate(capacity, maximum uint64) experimental.LinearMemory {
	m := &memory{cell: c, space: allocator.NewNonMoving().Allocate(capacity, max(min(max(c.limits.Memory, c.limits.Borrow), maximum), wasmPage))}
	c.memories = append(c.memories, m)
	return m
}

// Reallocate implements experimental.LinearMemory.
func (m *memory) Reallocate(size uint64) []byte {
	if m.shrinkTo != nil {
		m.data, m.shrinkTo = m.shrinkTo, nil
		m.cell.Memory.Give(int64(m.counted) - int64(len(m.data)))
		m.counted = uint64(len(m.data))
		return m.data
	}
	if err := m.count(size); err != nil {
		m.cell.fault = err
		return nil
	}
	grown := m.space.Reallocate(size)
	if grown != nil {
		m.data = grown
	}
	return grown
}

// count pays for the memory's growth.
func (m *memory) count(size uint64) error {
	if size > m.cell.limits.Memory {
		return m.cell.OutOfMemory()
	}
	if size <= m.counted {
		return nil
	}
	if err := m.cell.Call.Grow(int64(size - m.counted)); err != nil {
		return err
	}
	m.counted = size
	return nil
}

// Free implements experimental.LinearMemory. It may be called twice.
func (m *memory) Free() {
	if m.space != nil {
		m.space.Free()
		m.space, m.data = nil, nil
	}
}

// An image is a copy of a memory in chunks, of which those that are all zero are empty.
type image []string

const chunk = 4 << 10

var zeros [chunk]byte

func (m *memory) image() image {
	var img image
	for c := range slices.Chunk(m.data, chunk) {
		if bytes.Equal(c, zeros[:]) {
			c = nil
		}
		img = append(img, string(c))
	}
	return img
}

func (img image) size() int { return len(img) * chunk }

// restore makes the memory equal to img, its size included, and reports whether it could.
func (m *memory) restore(guest api.Memory, img image) bool {
	if missing := img.size() - len(m.data); missing > 0 {
		if _, ok := guest.Grow(uint32(missing / wasmPage)); !ok {
			return false
		}
	}
	for i := range len(m.data) / chunk {
		c := m.data[i*chunk : (i+1)*chunk]
		if i < len(img) && img[i] != "" {
			copy(c, img[i])
		} else if !bytes.Equal(c, zeros[:]) {
			// Reading first keeps untouched pages unmapped, and is faster than writing them.
			clear(c)
		}
	}
	if len(m.data) > img.size() {
		// WebAssembly cannot shrink a memory, but wazero adopts whatever its allocator returns from a grow.
		// Without this a Go guard, whose heap grows in most calls, would need a new instance for each.
		m.shrinkTo = m.data[:img.size()]
		guest.Grow(1)
	}
	return m.shrinkTo == nil && int(guest.Size()) == img.size()
}
