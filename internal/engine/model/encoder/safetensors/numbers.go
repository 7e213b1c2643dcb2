package safetensors

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
)

// format is a way to store a number.
type format struct {
	size   int
	decode func(values []float32, data []byte)
}

var formats = map[string]format{
	"F32":  {4, decodeF32},
	"F16":  {2, decodeF16},
	"BF16": {2, decodeBF16},
}

func (f format) read(values []float32, r io.Reader) error {
	buffer := make([]byte, min(chunkBytes, len(values)*f.size))
	for rest := values; len(rest) > 0; {
		chunk := rest[:min(len(rest), len(buffer)/f.size)]
		if _, err := io.ReadFull(r, buffer[:len(chunk)*f.size]); err != nil {
			return err
		}
		f.decode(chunk, buffer)
		if !Finite(chunk) {
			return errors.New("holds NaN or infinity")
		}
		rest = rest[len(chunk):]
	}
	return nil
}

// Finite reports whether no value is NaN or infinite.
func Finite(values []float32) bool {
	const exponent = 0xff << 23
	for _, v := range values {
		if math.Float32bits(v)&exponent == exponent {
			return false
		}
	}
	return true
}

func decodeF32(values []float32, data []byte) {
	for i := range values {
		values[i] = math.Float32frombits(binary.LittleEndian.Uint32(data[4*i:]))
	}
}

func decodeBF16(values []float32, data []byte) {
	for i := range values {
		values[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(data[2*i:])) << 16)
	}
}

func decodeF16(values []float32, data []byte) {
	const exponent = 0x1f << 10
	for i := range values {
		half := uint32(binary.LittleEndian.Uint16(data[2*i:]))
		bits := half&0x8000<<16 | half&0x7fff<<13
		if half&exponent == exponent {
			values[i] = math.Float32frombits(bits | 0xff<<23)
			continue
		}
		// The exponents' biases differ by 112. Multiplying is right for subnormal numbers too.
		values[i] = math.Float32frombits(bits) * 0x1p112
	}
}
