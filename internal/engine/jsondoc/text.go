package jsondoc

import (
	"sort"
	"strings"
	"unicode/utf8"
	"unsafe"

	"github.com/guardrail/guardrail/abi"
)

// Text is JSON values as plain text, with the way back to where each byte came from.
type Text struct {
	String string

	pieces     []piece
	separators int
}

// A piece is the run of the text that one JSON scalar supplied, or several numbers or booleans that follow one another.
type piece struct {
	start, end int32
	from       Value
	// keyOf is the node of the object that the scalar is a key of, or -1.
	keyOf int32
	owner int32
	// more counts the scalars after from that the piece holds too.
	more   int32
	sealed bool
}

// Bytes returns the text without a copy, and never nil. The caller must not change it.
func (t *Text) Bytes() []byte {
	if t.String == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(t.String), len(t.String))
}

// Chars counts the text's characters, without the separators between its pieces.
func (t *Text) Chars() int { return utf8.RuneCountInString(t.String) - t.separators }

// Owner returns the Reading.Owner of a byte, or -1 if the text is empty. A separator goes with what follows it.
func (t *Text) Owner(offset int) int {
	if len(t.pieces) == 0 {
		return -1
	}
	i := sort.Search(len(t.pieces)-1, func(i int) bool { return int(t.pieces[i].end) > offset })
	return int(t.pieces[i].owner)
}

// Start returns the least offset whose owner is the given one or higher. Owners must have been added in order.
func (t *Text) Start(owner int) int {
	i := sort.Search(len(t.pieces), func(i int) bool { return int(t.pieces[i].owner) >= owner })
	switch i {
	case 0:
		return 0
	case len(t.pieces):
		return len(t.String)
	}
	return int(t.pieces[i-1].end)
}

// Keys is a set of member names.
type Keys map[string]bool

// Reading says how a value becomes text. The zero Reading takes every key and scalar, and leaves out encoded media.
type Reading struct {
	// Owner is the caller's number for the value.
	Owner int
	// Media includes encoded media. In tool arguments that is text which is about to leave.
	Media bool
	// Opaque, if set, confines the text to keys and strings, and leaves out the strings under these keys.
	Opaque Keys
	// Sealed text is read but never masked.
	Sealed bool
	// Joined continues the text before it, with no line feed between.
	Joined bool
}

// maxNesting bounds how many layers of JSON inside strings are decoded. Each costs another pass.
const maxNesting = 4

// TextBuilder makes a Text. The zero TextBuilder is ready.
type TextBuilder struct {
	buf []byte
	// room is what buf is given at the first write.
	room       int
	pieces     []piece
	separators int
	// pending is written before the next piece, so that empty values leave no trace.
	pending byte
	reading Reading
	nesting int
}

// Reserve makes room for so many bytes and values. Call it first.
func (b *TextBuilder) Reserve(bytes, values int) {
	b.room = bytes
	b.pieces = make([]piece, 0, values)
}

// Add writes keys and scalars one member to a line, with a tab between a key and its scalar.
func (b *TextBuilder) Add(v Value, r Reading) {
	b.reading = r
	if b.buf == nil && b.borrow(v) {
		return
	}
	b.begin(len(v.JSON()))
	b.pending = '\n'
	if r.Joined {
		b.pending = 0
	}
	b.value(v)
}

func (b *TextBuilder) begin(size int) {
	if b.buf == nil {
		b.buf = make([]byte, 0, max(size, b.room))
	}
}

// borrow spares a copy where a Go caller's string is the whole text. The buffer is then full, so any write copies it first.
func (b *TextBuilder) borrow(v Value) bool {
	if v.Kind() != abi.String || len(v.JSON()) < b.room {
		return false
	}
	text := v.drafted()
	content := unsafe.Slice(unsafe.StringData(text), len(text))
	if text == "" || mayHoldJSON(content) {
		return false
	}
	b.buf = content
	b.addScalar(v, 0, -1)
	return true
}

// Lead writes text that belongs to no value. Call it before any Add.
func (b *TextBuilder) Lead(text string) {
	if text != "" {
		b.begin(len(text))
		b.buf = append(b.buf, text...)
	}
}

// Len returns the bytes written so far.
func (b *TextBuilder) Len() int { return len(b.buf) }

// Text ends the building.
func (b *TextBuilder) Text() Text {
	// Nothing writes to the buffer again, and a copy would double the cost of a large request.
	s := unsafe.String(unsafe.SliceData(b.buf), len(b.buf))
	return Text{String: s, pieces: b.pieces, separators: b.separators}
}

// HoldsText reports whether a Reading with these opaque keys would find a string in the value.
func (v Value) HoldsText(opaque Keys) bool {
	for item := range v.Items() {
		if item.HoldsText(opaque) {
			return true
		}
	}
	for key, member := range v.Members() {
		if opaque.LeavesText(v, key, member) {
			return true
		}
	}
	return v.Kind() == abi.String && v.HasText()
}

// LeavesText reports whether a member of an object holds a string that is neither opaque nor encoded media.
func (k Keys) LeavesText(object, key, member Value) bool {
	if member.Kind() != abi.String {
		return member.HoldsText(k)
	}
	return member.HasText() && !k[string(key.Bytes())] && !isPayload(object, key, member)
}

func (b *TextBuilder) value(v Value) {
	switch v.Kind() {
	case abi.Absent, abi.Null:
	case abi.Array:
		for item := range v.Items() {
			b.pending = '\n'
			b.value(item)
		}
	case abi.Object:
		for key, member := range v.Members() {
			b.member(v, key, member)
		}
	case abi.String:
		b.scalar(v, -1)
	default:
		if b.reading.Opaque == nil {
			b.scalar(v, -1)
		}
	}
}

func (b *TextBuilder) member(object, key, member Value) {
	opaque := b.reading.Opaque
	isScalar := member.Kind() < abi.Array
	if opaque != nil && isScalar && !opaque.LeavesText(object, key, member) {
		return
	}
	b.pending = '\n'
	b.scalar(key, object.index)
	if b.reading.Media || !isPayload(object, key, member) {
		b.pending = '\t'
		b.value(member)
	}
}

func (b *TextBuilder) scalar(v Value, keyOf int32) {
	raw := v.JSON()
	if string(raw) == `""` {
		return
	}
	if b.pending != 0 && len(b.buf) > 0 {
		b.buf = append(b.buf, b.pending)
		b.separators++
	}
	b.pending = 0
	start := len(b.buf)
	if v.Kind() != abi.String {
		b.buf = append(b.buf, raw...)
	} else {
		b.buf = unquote(b.buf, raw)
		if keyOf < 0 && b.nesting < maxNesting && mayHoldJSON(b.buf[start:]) {
			if inner, err := v.nested(true); err == nil {
				b.buf = b.buf[:start]
				b.embedded(inner)
				return
			}
		}
	}
	b.addScalar(v, start, keyOf)
}

// addScalar notes that v supplied the text from start on.
func (b *TextBuilder) addScalar(v Value, start int, keyOf int32) {
	p := piece{start: int32(start), end: int32(len(b.buf)), from: v, keyOf: keyOf, owner: int32(b.reading.Owner), sealed: b.reading.Sealed}
	if len(b.pieces) > 0 {
		last := &b.pieces[len(b.pieces)-1]
		if last.isContinuedBy(p) {
			last.end = p.end
			last.more++
			return
		}
	}
	b.pieces = appendDoubling(b.pieces, p)
}

func (p piece) isContinuedBy(next piece) bool {
	adjacent := next.from == Value{p.from.tree, p.from.index + p.more + 1}
	readAlike := p.owner == next.owner && p.sealed == next.sealed
	return adjacent && readAlike && p.isBare() && next.isBare()
}

func (p piece) isBare() bool { return p.from.Kind() == abi.Number || p.from.Kind() == abi.Bool }

// scalars yields a piece for each scalar.
func (t *Text) scalars(yield func(piece) bool) {
	for _, p := range t.pieces {
		for ; p.more > 0; p.more-- {
			one := p
			one.end, one.more = p.start+int32(len(p.from.JSON())), 0
			if !yield(one) {
				return
			}
			p.start = one.end + int32(strings.IndexAny(t.String[one.end:], "-0123456789tf"))
			p.from.index++
		}
		if !yield(p) {
			return
		}
	}
}

// embedded writes a string that holds JSON as it stands, but with its escapes decoded and each
// scalar a piece of its own. So `\u0040` hides nothing, and masking leaves the JSON valid.
func (b *TextBuilder) embedded(root Value) {
	b.nesting++
	raw, copied := root.tree.raw, int32(0)
	var walk func(v Value, keyOf int32)
	walk = func(v Value, keyOf int32) {
		switch v.Kind() {
		case abi.Array:
			for item := range v.Items() {
				walk(item, -1)
			}
		case abi.Object:
			for key, member := range v.Members() {
				walk(key, v.index)
				if b.reading.Media || !isPayload(v, key, member) {
					walk(member, -1)
					continue
				}
				n := v.tree.node(member.index)
				b.buf, copied = append(b.buf, raw[copied:n.start+1]...), n.end-1
			}
		default:
			n := v.tree.node(v.index)
			if v.Kind() == abi.String {
				n.start, n.end = n.start+1, n.end-1
			}
			b.buf, copied = append(b.buf, raw[copied:n.start]...), n.end
			b.scalar(v, keyOf)
		}
	}
	walk(root, -1)
	b.buf = append(b.buf, raw[copied:]...)
	b.nesting--
}
