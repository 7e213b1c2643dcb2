// Package safetensors reads and writes Hugging Face's format for weights: the length of a JSON header, the header,
// and the tensors' little-endian bytes. Nothing that a file says of itself is trusted.
package safetensors

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

const (
	lengthBytes = 8
	// The header of a 48-layer model is about 100 KB.
	maxHeaderBytes = 4 << 20
	chunkBytes     = 64 << 10
)

// entry is what the header says of one tensor.
type entry struct {
	Type    string  `json:"dtype"`
	Shape   []int   `json:"shape"`
	Offsets []int64 `json:"data_offsets"`
}

// File is a set of named tensors that lie within the file and do not overlap.
type File struct {
	data    io.ReaderAt
	entries map[string]entry
}

// Open reads and checks the header of a file of size bytes.
func Open(r io.ReaderAt, size int64) (*File, error) {
	header, err := readHeader(r, size)
	if err != nil {
		return nil, err
	}
	entries, err := parseHeader(header)
	if err != nil {
		return nil, err
	}
	start := lengthBytes + int64(len(header))
	if err := checkLayout(entries, size-start); err != nil {
		return nil, err
	}
	return &File{data: io.NewSectionReader(r, start, size-start), entries: entries}, nil
}

func readHeader(r io.ReaderAt, size int64) ([]byte, error) {
	if size < lengthBytes {
		return nil, fmt.Errorf("has only %d bytes; download it again", size)
	}
	var prefix [lengthBytes]byte
	file := io.NewSectionReader(r, 0, size)
	if _, err := io.ReadFull(file, prefix[:]); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(prefix[:])
	switch {
	case string(prefix[:]) == "version ":
		return nil, errors.New("is a Git LFS pointer and holds no weights; run git lfs pull")
	case length > maxHeaderBytes:
		return nil, fmt.Errorf("is not a safetensors file, or its header is over %d MiB", maxHeaderBytes>>20)
	case int64(length) > size-lengthBytes:
		return nil, errors.New("is truncated inside its header; download it again")
	}
	header := make([]byte, length)
	_, err := io.ReadFull(file, header)
	return header, err
}

func parseHeader(header []byte) (map[string]entry, error) {
	var members map[string]jsontext.Value
	if err := json.Unmarshal(header, &members); err != nil {
		return nil, fmt.Errorf("has a damaged header: %w", err)
	}
	delete(members, "__metadata__")
	entries := make(map[string]entry, len(members))
	for name, member := range members {
		var e entry
		if err := json.Unmarshal(member, &e); err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		isRange := len(e.Offsets) == 2 && 0 <= e.Offsets[0] && e.Offsets[0] <= e.Offsets[1]
		if !isRange {
			return nil, fmt.Errorf("tensor %q: data_offsets is not a start and an end", name)
		}
		entries[name] = e
	}
	return entries, nil
}

// checkLayout requires the tensors to fill the data exactly, as the format does. If they could share bytes,
// a small file could ask for any amount of memory.
func checkLayout(entries map[string]entry, size int64) error {
	names := slices.SortedFunc(maps.Keys(entries), func(a, b string) int {
		return cmp.Or(slices.Compare(entries[a].Offsets, entries[b].Offsets), cmp.Compare(a, b))
	})
	var end int64
	for _, name := range names {
		offsets := entries[name].Offsets
		if offsets[0] != end {
			return fmt.Errorf("tensor %q does not start where the one before it ends", name)
		}
		end = offsets[1]
		if end > size {
			return fmt.Errorf("is truncated inside tensor %q; download it again", name)
		}
	}
	if end != size {
		return fmt.Errorf("has %d bytes after its last tensor; download it again", size-end)
	}
	return nil
}

// Has reports whether the file has a tensor of this name.
func (f *File) Has(name string) bool {
	_, found := f.entries[name]
	return found
}

// Read returns a tensor's values in row-major order. It must have the given shape, and hold finite F32, F16 or BF16 numbers.
func (f *File) Read(name string, shape ...int) ([]float32, error) {
	return f.Append(nil, name, shape...)
}

// Append is Read into memory that the caller reuses.
func (f *File) Append(values []float32, name string, shape ...int) ([]float32, error) {
	e, found := f.entries[name]
	if !found {
		return nil, fmt.Errorf("has no tensor %q", name)
	}
	if !slices.Equal(e.Shape, shape) {
		return nil, fmt.Errorf("tensor %q has shape %.64s, where %v is needed", name, fmt.Sprint(e.Shape), shape)
	}
	format, found := formats[e.Type]
	if !found {
		return nil, fmt.Errorf("tensor %q has dtype %.16q, which is not implemented; use F32, F16 or BF16", name, e.Type)
	}
	size := e.Offsets[1] - e.Offsets[0]
	if size > math.MaxInt || !fills(shape, format.size, size) {
		return nil, fmt.Errorf("tensor %q has %d bytes, which does not match its shape", name, size)
	}
	start, count := len(values), int(size)/format.size
	values = slices.Grow(values, count)[:start+count]
	if err := format.read(values[start:], io.NewSectionReader(f.data, e.Offsets[0], size)); err != nil {
		return nil, fmt.Errorf("tensor %q: %w", name, err)
	}
	return values, nil
}

// fills reports whether a tensor of this shape takes exactly size bytes. It divides, since a product could overflow.
func fills(shape []int, valueSize int, size int64) bool {
	for _, length := range shape {
		if length <= 0 || size%int64(length) != 0 {
			return false
		}
		size /= int64(length)
	}
	return size == int64(valueSize)
}
