package document

import (
	"bytes"
	"slices"
	"sort"
	"strconv"
	"unicode/utf8"
	"unsafe"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/match"
)

// Scope picks the messages that make up the text.
type Scope int

// The scopes, in the order of ScopeNames.
const (
	Conversation Scope = iota
	Last
	All
	scopes
)

// ScopeNames holds each Scope's name in a policy.
var ScopeNames = []string{"conversation", "last", "all"}

// Text is a stage's subject as plain text, with the way back to where each byte came from.
type Text struct {
	String string
	// Scan is shared by the guards of a chain, so the text is folded once.
	Scan *match.Text

	stage      abi.Stage
	pieces     []piece
	separators int
}

// A piece is the run of the text that one JSON scalar supplied.
type piece struct {
	start, end int32
	from       Value
	// keyOf is the node of the object that the scalar is a key of, or -1.
	keyOf   int32
	message int32
}

// Text returns the subject as plain text. The scope matters only where the subject is the messages.
func (r *Request) Text(scope Scope) *Text {
	if r.texts[scope] != nil {
		return r.texts[scope]
	}
	var b textBuilder
	switch r.Stage {
	case abi.Output:
		b.grow(len(r.output.JSON())).value(r.output)
	case abi.ToolCall:
		b.readMedia = true
		b.grow(len(r.arguments.JSON())).value(r.arguments)
	case abi.ToolResult:
		result := r.tool.member("result")
		b.grow(len(result.JSON())).value(result)
	default:
		b.parts(r.partsIn(scope))
	}
	// Nothing writes to the buffer again, and a copy would double the cost of a large request.
	s := unsafe.String(unsafe.SliceData(b.buf), len(b.buf))
	r.texts[scope] = &Text{String: s, Scan: match.NewText(s), stage: r.Stage, pieces: b.pieces, separators: b.separators}
	return r.texts[scope]
}

func (r *Request) partsIn(scope Scope) []part {
	if scope == All {
		return r.parts
	}
	first := 0
	if scope == Last {
		// A closing assistant message is a prefill. Stopping at it would hide the turn that it follows.
		first = len(r.roles)
		for first > 0 && (r.roles[first-1] == "assistant" || isInstruction(r.roles[first-1])) {
			first--
		}
		for first > 0 && r.roles[first-1] != "assistant" {
			first--
		}
	}
	if first == 0 && !slices.ContainsFunc(r.roles, isInstruction) {
		return r.parts
	}
	parts := make([]part, 0, len(r.parts))
	for _, p := range r.parts {
		if p.message >= first && !isInstruction(r.roles[p.message]) {
			parts = append(parts, p)
		}
	}
	return parts
}

func isInstruction(role string) bool { return role == "system" || role == "developer" }

// Bytes returns the text without a copy, and never nil. The caller must not change it.
func (t *Text) Bytes() []byte {
	if t.String == "" {
		return []byte{}
	}
	return unsafe.Slice(unsafe.StringData(t.String), len(t.String))
}

// Chars counts the text's characters, without the separators between its pieces.
func (t *Text) Chars() int { return utf8.RuneCountInString(t.String) - t.separators }

// Place says where a byte of the text came from, in words that quote none of it.
func (t *Text) Place(offset int) string {
	switch t.stage {
	case abi.Output:
		return "the output"
	case abi.ToolCall:
		return "the tool arguments"
	case abi.ToolResult:
		return "the tool result"
	default:
	}
	if len(t.pieces) == 0 {
		return "the messages"
	}
	i := sort.Search(len(t.pieces)-1, func(i int) bool { return int(t.pieces[i].end) > offset })
	return "message " + strconv.Itoa(int(t.pieces[i].message)+1)
}

// maxNesting bounds how many layers of JSON inside strings are decoded. Each costs another pass.
const maxNesting = 4

type textBuilder struct {
	buf        []byte
	pieces     []piece
	separators int
	// pending is written before the next piece, so that empty values leave no trace.
	pending byte
	message int32
	nesting int
	// readMedia includes media payloads. In tool arguments they are text that is about to leave.
	readMedia bool
}

func (b *textBuilder) grow(n int) *textBuilder {
	b.buf = make([]byte, 0, n)
	return b
}

func (b *textBuilder) parts(parts []part) {
	size := 0
	for _, p := range parts {
		for _, v := range p.values {
			size += len(v.JSON())
		}
	}
	b.grow(size).pieces = make([]piece, 0, len(parts))
	for _, p := range parts {
		b.part(p)
	}
}

func (b *textBuilder) part(p part) {
	b.message, b.readMedia = int32(p.message), p.kind == typeToolCall
	for _, v := range p.values {
		if p.kind == typeToolCall {
			v = decodeArguments(v)
		}
		b.pending = '\n'
		b.value(v)
	}
}

// value writes keys and scalars one member to a line, with a tab between a key and its scalar.
func (b *textBuilder) value(v Value) {
	switch v.Kind() {
	case abi.Absent, abi.Null:
	case abi.Array:
		for item := range v.items() {
			b.pending = '\n'
			b.value(item)
		}
	case abi.Object:
		for key, member := range v.members() {
			b.pending = '\n'
			b.scalar(key, v.index)
			if b.readMedia || !isPayload(v, key, member) {
				b.pending = '\t'
				b.value(member)
			}
		}
	default:
		b.scalar(v, -1)
	}
}

func (b *textBuilder) scalar(v Value, keyOf int32) {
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
			if inner, err := nested(v, true); err == nil {
				b.buf = b.buf[:start]
				b.embedded(inner)
				return
			}
		}
	}
	b.pieces = append(b.pieces, piece{int32(start), int32(len(b.buf)), v, keyOf, b.message})
}

// embedded writes a string that holds JSON as it stands, but with its escapes decoded and each
// scalar a piece of its own. So `\u0040` hides nothing, and masking leaves the JSON valid.
func (b *textBuilder) embedded(root Value) {
	b.nesting++
	raw, copied := root.tree.raw, int32(0)
	var walk func(v Value, keyOf int32)
	walk = func(v Value, keyOf int32) {
		switch v.Kind() {
		case abi.Array:
			for item := range v.items() {
				walk(item, -1)
			}
		case abi.Object:
			for key, member := range v.members() {
				walk(key, v.index)
				if b.readMedia || !isPayload(v, key, member) {
					walk(member, -1)
					continue
				}
				n := v.tree.nodes[member.index]
				b.buf, copied = append(b.buf, raw[copied:n.start+1]...), n.end-1
			}
		default:
			n := v.tree.nodes[v.index]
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

// isPayload reports whether a member is encoded media, as in a data URL or an MCP image.
func isPayload(object, key, member Value) bool {
	if member.Kind() != abi.String {
		return false
	}
	if bytes.HasPrefix(member.JSON(), []byte(`"data:`)) {
		header, data, _ := bytes.Cut(member.Bytes(), []byte(";base64,"))
		return len(data) > 0 && len(header) < 100 && !bytes.HasPrefix(header, []byte("data:text")) &&
			isBase64(header[len("data:"):]) && isBase64(data)
	}
	// An object with duplicate keys could repeat this one, and finding its type is a walk over its members.
	if string(key.JSON()) != `"data"` || object.tree.nodes[object.index].next-object.index > 64 {
		return false
	}
	switch object.member("type").str() {
	case "base64", "image", "audio":
		return isBase64(member.Bytes())
	}
	return false
}

func isBase64(s []byte) bool {
	for _, c := range s {
		if (c|0x20 < 'a' || c|0x20 > 'z') && (c < '/' || c > '9') && c != '+' && c != '=' {
			return false
		}
	}
	return true
}
