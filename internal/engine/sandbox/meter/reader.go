package meter

import (
	"encoding/binary"
	"fmt"
	"unicode/utf8"
)

// reader decodes the binary format. Its first error sticks and leaves it
// exhausted, so callers read on and get zeros; only loops need to check.
type reader struct {
	data []byte // the module, cut off at the end of the part being read
	pos  int
	err  error
}

func (r *reader) fail(format string, args ...any) {
	if r.err == nil {
		r.err = fmt.Errorf("at byte %#x: %s", r.pos, fmt.Sprintf(format, args...))
	}
	r.pos = len(r.data)
}

func (r *reader) unsupported(feature string) {
	r.fail("uses %s, which is not supported; build for WebAssembly 2.0", feature)
}

func (r *reader) left() int { return len(r.data) - r.pos }

// since returns the bytes read from start on.
func (r *reader) since(start int) []byte { return r.data[start:r.pos] }

func (r *reader) byte() byte {
	if r.pos >= len(r.data) {
		r.fail("unexpected end")
		return 0
	}
	r.pos++
	return r.data[r.pos-1]
}

func (r *reader) skip(n int) {
	if n > r.left() {
		r.fail("unexpected end")
		return
	}
	r.pos += n
}

func (r *reader) u32() uint32 {
	if r.pos < len(r.data) && r.data[r.pos] < 0x80 {
		r.pos++
		return uint32(r.data[r.pos-1])
	}
	var v uint32
	for shift := 0; shift < 35; shift += 7 {
		b := r.byte()
		if shift == 28 && b > 0x0f {
			break
		}
		v |= uint32(b&0x7f) << shift
		if b < 0x80 {
			return v
		}
	}
	r.fail("integer is too large")
	return 0
}

// signed reads an integer of at most the given width. Spare bits in its last
// byte are for the runtime to refuse: these integers are copied, not re-encoded.
func (r *reader) signed(bits int) int64 {
	var v int64
	for shift := 0; shift < bits; shift += 7 {
		b := r.byte()
		v |= int64(b&0x7f) << shift
		if b < 0x80 {
			if b&0x40 != 0 {
				v |= -1 << (shift + 7)
			}
			return v
		}
	}
	r.fail("integer is too large")
	return 0
}

// count reads the length of a vector whose items take at least a byte each.
func (r *reader) count(what string, limit int) int {
	n := r.u32()
	switch {
	case uint64(n) > uint64(r.left()):
		r.fail("declares %d %s, but only %d bytes remain", n, what, r.left())
	case int(n) > limit:
		r.tooMany(what, uint64(n), limit)
	default:
		return int(n)
	}
	return 0
}

func (r *reader) tooMany(what string, n uint64, limit int) {
	r.fail("too many %s: %d, the limit is %d", what, n, limit)
}

// each reads a vector, calling item until one fails.
func (r *reader) each(n int, item func(i int)) {
	for i := 0; i < n && r.err == nil; i++ {
		item(i)
	}
}

// index reads an index below n. Injected items follow the guest's own, so this
// check is what keeps the guest away from them.
func (r *reader) index(space string, n int) int {
	i := r.u32()
	if r.err == nil && uint64(i) >= uint64(n) {
		r.fail("%s index %d is out of range", space, i)
	}
	if r.err != nil {
		return 0
	}
	return int(i)
}

func (r *reader) name() string {
	n := r.count("bytes in a name", maxNameSize)
	start := r.pos
	r.skip(n)
	if !utf8.Valid(r.since(start)) {
		r.fail("name is not UTF-8")
		return ""
	}
	return string(r.since(start))
}

// sized confines read to a size-prefixed part, which it must consume.
func (r *reader) sized(what string, limit int, read func()) {
	n := r.count(what, limit)
	if r.err != nil {
		return
	}
	whole := r.data
	r.data = whole[:r.pos+n]
	read()
	if r.left() > 0 {
		r.fail("%d %s are left over", r.left(), what)
	}
	r.data = whole
	if r.err != nil {
		r.pos = len(whole)
	}
}

func (r *reader) valueType() byte {
	t := r.byte()
	switch {
	case t >= typeV128 && t <= typeI32, t == typeFuncref, t == typeExternref:
	case t == 0x69 || t == 0x74:
		r.unsupported(featureExceptions)
	case t >= 0x63 && t <= 0x73:
		r.unsupported(featureGC)
	default:
		r.fail("unknown value type %#x", t)
	}
	return t
}

func (r *reader) refType() byte {
	t := r.valueType()
	if t != typeFuncref && t != typeExternref {
		r.fail("type %#x is not a reference type", t)
	}
	return t
}

func appendUnsigned(b []byte, v int) []byte { return binary.AppendUvarint(b, uint64(v)) }

func appendSigned(b []byte, v int) []byte {
	for v < -64 || v > 63 {
		b = append(b, byte(v)|0x80)
		v >>= 7
	}
	return append(b, byte(v)&0x7f)
}

func appendSized[T string | []byte](b []byte, part T) []byte {
	return append(appendUnsigned(b, len(part)), part...)
}
