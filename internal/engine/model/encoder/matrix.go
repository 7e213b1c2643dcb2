package encoder

import "github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"

// matrix is rows of numbers, each stride after the last.
type matrix struct {
	data                  []float32
	rows, columns, stride int
}

// dense is a matrix with nothing between its rows.
func dense(data []float32, columns int) matrix {
	return matrix{data: data, rows: len(data) / columns, columns: columns, stride: columns}
}

func roundUp(n, multiple int) int {
	return (n + multiple - 1) / multiple * multiple
}

// resize makes room for whole panels, in the same memory if it can. The contents are then arbitrary.
func (m *matrix) resize(rows, columns int) {
	// Rows that are a multiple of 4 KiB apart compete for the same few places in the cache.
	const cacheLine = 16
	m.rows = rows
	m.columns = columns
	m.stride = roundUp(columns, kernel.Width) + cacheLine
	m.data = resize(m.data, rows*m.stride)
}

func resize(values []float32, length int) []float32 {
	if cap(values) < length {
		return make([]float32, length)
	}
	return values[:length]
}

func (m matrix) row(i int) []float32 {
	return m.data[i*m.stride:][:m.columns]
}

// at returns the data from one element on.
func (m matrix) at(row, column int) []float32 {
	return m.data[row*m.stride+column:]
}

// rowRange returns count rows, or as many as are left, in the same memory.
func (m matrix) rowRange(first, count int) matrix {
	return matrix{data: m.at(first, 0), rows: min(count, m.rows-first), columns: m.columns, stride: m.stride}
}

// columnRange returns count columns, in the same memory.
func (m matrix) columnRange(first, count int) matrix {
	return matrix{data: m.at(0, first), rows: m.rows, columns: count, stride: m.stride}
}

// values returns a copy of the rows with nothing between them.
func (m matrix) values() []float32 {
	values := make([]float32, 0, m.rows*m.columns)
	for i := range m.rows {
		values = append(values, m.row(i)...)
	}
	return values
}

func repeated(value float32, count int) []float32 {
	values := make([]float32, count)
	for i := range values {
		values[i] = value
	}
	return values
}
