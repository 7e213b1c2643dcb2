package safetensors

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"
	"strings"
	"testing"
)

func file(header, data string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+data...)
}

// one makes a file with the tensor "w".
func one(dtype, shape, offsets, data string) []byte {
	return file(`{"w": {"dtype": "`+dtype+`", "shape": [`+shape+`], "data_offsets": [`+offsets+`]}}`, data)
}

func read(data []byte, shape ...int) ([]float32, error) {
	f, err := Open(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	return f.Read("w", shape...)
}

func TestWhatIsWrittenIsReadBack(t *testing.T) {
	values := make([]float32, 3*(chunkBytes/8+1))
	for i := range values {
		values[i] = float32(i) - 0.5
	}
	data, err := Marshal(map[string]Tensor{"a": {[]int{1}, []float32{7}}, "w": {[]int{3, len(values) / 3}, values}})
	if err != nil {
		t.Fatal(err)
	}
	if got, err := read(data, 3, len(values)/3); err != nil || !slices.Equal(got, values) {
		t.Errorf("got other values, or error %v", err)
	}
}

var accepted = []struct {
	data []byte
	want []float32
}{
	{one("F16", "5", "0, 10", "\x00\x3c\x00\xc1\x01\x00\xff\x7b\x00\x00"), []float32{1, -2.5, 0x1p-24, 65504, 0}},
	{one("BF16", "2", "0, 4", "\x80\x3f\x20\xc0"), []float32{1, -2.5}},
	{file(`{"__metadata__": {"format": "pt"}, "w": {"dtype": "F32", "shape": [1], "data_offsets": [8, 12]},
		"empty": {"dtype": "F32", "shape": [0], "data_offsets": [8, 8]},
		"position_ids": {"dtype": "I64", "shape": [1], "data_offsets": [0, 8]}}   `, "12345678\x00\x00\x80\x3f"), []float32{1}},
}

func TestHalfPrecisionAndUnusedTensorsAreAccepted(t *testing.T) {
	for _, c := range accepted {
		if got, err := read(c.data, len(c.want)); err != nil || !slices.Equal(got, c.want) {
			t.Errorf("got %v and error %v, want %v", got, err, c.want)
		}
	}
}

const entryOfFourBytes = `{"dtype": "F32", "shape": [1], "data_offsets": [0, 4]}`

var refused = []struct {
	data []byte
	want string
}{
	{nil, "only 0 bytes"},
	{[]byte("version https://git-lfs.github.com/spec/v1\n"), "Git LFS pointer"},
	{[]byte("<!DOCTYPE html>"), "not a safetensors file"},
	{binary.LittleEndian.AppendUint64(nil, math.MaxUint64), "not a safetensors file"},
	{file("{}", "")[:9], "truncated inside its header"},
	{file("[]", ""), "damaged header"},
	{file("{}", ""), `no tensor "w"`},
	{file(`{"w": `+entryOfFourBytes+`, "w": `+entryOfFourBytes+`}`, "1234"), "duplicate"},
	{file(`{"v": `+entryOfFourBytes+`, "w": `+entryOfFourBytes+`}`, "1234"), `"w" does not start where`},
	{one("F32", "1", "4, 8", "12345678"), `"w" does not start where`},
	{one("F32", "1", "0, 4", "123"), `truncated inside tensor "w"`},
	{one("F32", "1", "0, 9223372036854775807", "1234"), `truncated inside tensor "w"`},
	{one("F32", "1", "0, 4", "12345"), "1 bytes after"},
	{one("F32", "1", "4, 0", "1234"), `"w": data_offsets`},
	{one("F32", "1", "-4, 0", "1234"), `"w": data_offsets`},
	{one("F32", "1", "0", "1234"), `"w": data_offsets`},
	{one("F32", "1.5", "0, 4", "1234"), `tensor "w"`},
	{one("F32", "1, 1", "0, 4", "1234"), `"w" has shape [1 1], where [1] is needed`},
	{one("F32", "1", "0, 8", "12345678"), `"w" has 8 bytes`},
	{one("I8", "1", "0, 1", "1"), `"w" has dtype "I8"`},
	{one("F32", "1", "0, 4", "\x00\x00\xc0\x7f"), `"w": holds NaN`},
	{one("F16", "1", "0, 2", "\x00\xfc"), `"w": holds NaN or infinity`},
	{one("BF16", "1", "0, 2", "\x80\x7f"), `"w": holds NaN or infinity`},
}

func TestADamagedFileIsRefusedWithTheCause(t *testing.T) {
	for _, c := range refused {
		if _, err := read(c.data, 1); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q: got error %v, want %q", c.data, err, c.want)
		}
	}
}

func TestAFileThatShrinksAfterOpeningIsAnError(t *testing.T) {
	data := one("F32", "1", "0, 4", "1234")
	f, err := Open(bytes.NewReader(data[:len(data)-1]), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	if _, err := f.Read("w", 1); err == nil {
		t.Error("the tensor was read")
	}
}

// FuzzRead asks for each tensor in the shape that the file claims for it.
func FuzzRead(f *testing.F) {
	for _, c := range accepted {
		f.Add(c.data)
	}
	for _, c := range refused {
		f.Add(c.data)
	}
	f.Add(one("F32", "4611686018427387905, 4", "0, 16", "1234567812345678"))
	f.Fuzz(func(t *testing.T, data []byte) {
		opened, err := Open(bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return
		}
		total := 0
		for name, e := range opened.entries {
			values, err := opened.Read(name, e.Shape...)
			if err != nil {
				continue
			}
			count := 1.0
			for _, length := range e.Shape {
				count *= float64(length)
			}
			if float64(len(values)) != count || !Finite(values) {
				t.Errorf("tensor %q of shape %v gave %v", name, e.Shape, values)
			}
			total += len(values)
		}
		if 2*total > len(data) {
			t.Errorf("%d bytes gave %d values", len(data), total)
		}
	})
}
