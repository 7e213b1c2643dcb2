package safetensors

import (
	"encoding/binary"
	"maps"
	"math"
	"slices"

	"github.com/go-json-experiment/json"
)

// Tensor is values in row-major order.
type Tensor struct {
	Shape  []int
	Values []float32
}

// Marshal returns a file that holds the tensors as F32.
func Marshal(tensors map[string]Tensor) ([]byte, error) {
	entries := map[string]entry{}
	var data []byte
	for _, name := range slices.Sorted(maps.Keys(tensors)) {
		start := int64(len(data))
		for _, v := range tensors[name].Values {
			data = binary.LittleEndian.AppendUint32(data, math.Float32bits(v))
		}
		entries[name] = entry{Type: "F32", Shape: tensors[name].Shape, Offsets: []int64{start, int64(len(data))}}
	}
	header, err := json.Marshal(entries, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header, data), nil
}
