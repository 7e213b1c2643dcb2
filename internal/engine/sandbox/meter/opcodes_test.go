package meter

import (
	"bytes"
	"slices"
	"testing"

	"github.com/tetratelabs/wazero"
)

// instructions lists every prefixed or numeric opcode, assigned or not, with its immediates.
// Where it can, an immediate has the value of opLoop or opCall, which a misstep would edit.
func instructions() []code {
	memory, lane := code{0, opCall}, code{1}
	var all []code
	for op := range 0x100 {
		c := with(prefixSIMD, op)
		switch {
		case op < 12, op == 92, op == 93:
			c = append(c, memory...)
		case op == 12, op == 13:
			c = append(c, repeat(16, code{opLoop})...)
		case op >= 21 && op <= 34:
			c = append(c, lane...)
		case op >= 84 && op <= 91:
			c = slices.Concat(c, memory, lane)
		}
		all = append(all, c)
	}
	const segment, table = opCall, opLoop
	for op, immediates := range []code{
		8: {segment, 0}, 9: {segment}, 10: {0, 0}, 11: {0}, 12: {segment, table}, 13: {segment},
		14: {table, table}, 15: {table}, 16: {table}, 17: {table}, 18: nil,
	} {
		all = append(all, append(with(prefixMisc, op), immediates...))
	}
	for op := byte(opFirstLoad); op < opMemorySize; op++ {
		all = append(all, append(code{op}, memory...))
	}
	for op := byte(opFirstNumeric); op <= opLastNumeric+1; op++ {
		all = append(all, code{op})
	}
	return all
}

func withSegments(body ...code) []byte {
	return program(0, body...).add(sectionTable, many(opLoop, code{typeFuncref, 0, 0})...).
		add(sectionElement, many(opCall+1, code{1, 0, 0})...).
		add(sectionDataCount, number(opCall+1)).add(sectionData, many(opCall+1, code{1, 0})...).binary()
}

func TestEveryOpcodeIsReadAsWazeroReadsIt(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfigInterpreter())
	for _, c := range instructions() {
		// Dead code may pop whatever it likes. The call shows where the scanner thinks the instruction ends.
		wasm := withSegments(code{opUnreachable}, c, code{opUnreachable, opCall, 0})
		m, err := Rewrite(wasm)
		if invalid := h.validate(wasm); (err == nil) != (invalid == nil) {
			t.Errorf("%x: Rewrite says %v, wazero says %v", c, err, invalid)
		}
		if err == nil && !bytes.Contains(m.Binary, slices.Concat(c, code{opUnreachable, opCall, 1})) {
			t.Errorf("%x: misread", c)
		}
	}
}

func TestEveryOpcodeMovesTheOperandStackAsWazeroSays(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfigInterpreter())
	vec := append(code{prefixSIMD, simdConst}, make(code, 16)...)
	values := []code{vec, i32(0), {opI64Const, 0}, {opF32Const, 0, 0, 0, 0}, append(code{opF64Const}, make(code, 8)...)}
	null := code{opRefNull, typeFuncref}
	operands := [][]code{nil, {vec, vec, vec}, {i32(0), i32(0), i32(0)}, {null, i32(0)}, {i32(0), null, i32(0)}}
	for _, v := range values {
		operands = append(operands, []code{v}, []code{v, v}, []code{vec, v}, []code{i32(0), v})
	}
	for _, c := range instructions() {
		if _, err := Rewrite(withSegments(c)); err != nil {
			continue
		}
		// With the right number of drops for the height the scanner computes, some operands must validate.
		fits := func(args []code) bool {
			f := &function{module: &module{}, r: &reader{data: c}, regions: []region{{}}}
			const spare = 4
			f.height = spare + len(args)
			f.instruction()
			left := f.height - spare
			return left >= 0 && left <= 1 &&
				h.validate(withSegments(slices.Concat(args...), c, repeat(left, code{opDrop}), get(0))) == nil
		}
		if !slices.ContainsFunc(operands, fits) {
			t.Errorf("%x: wrong number of operands", c)
		}
	}
}
