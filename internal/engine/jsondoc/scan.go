package jsondoc

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/go-json-experiment/json/jsontext"
)

// A scanner indexes JSON that is valid UTF-8. An agent sends its whole history on every turn, and the library's decoder,
// which takes strings a byte at a time, would be the main cost of one. A fuzz test holds the two to the same answers.
//
// Its methods take the offset of a value and return the one after it. After a fault that is where the fault lies.
type scanner struct {
	*tree
	allowDuplicates bool
	fault           error
}

func (s *scanner) fail(at int, cause error) int {
	if at >= len(s.raw) {
		cause = errCutShort
	}
	s.fault = cause
	return at
}

func (s *scanner) skipSpace(at int) int {
	for at < len(s.raw) && s.raw[at] <= ' ' && isSpace(s.raw[at]) {
		at++
	}
	return at
}

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }

func (s *scanner) peek(at int) byte {
	if at < len(s.raw) {
		return s.raw[at]
	}
	return 0
}

func (s *scanner) value(at, depth int) int {
	switch c := s.peek(at); {
	case c == '"':
		return s.string(at)
	case c != '{' && c != '[':
		return s.bare(at)
	case depth == 0:
		return s.fail(at, errTooDeep)
	}
	self := s.add(node{start: int32(at)})
	end := s.children(at, depth-1)
	s.nodes[self].end, s.nodes[self].next = int32(end), int32(len(s.slots))
	return end
}

func (s *scanner) children(at, depth int) int {
	isObject := s.raw[at] == '{'
	closing := s.raw[at] + 2 // so for both kinds of bracket
	keys := names{first: int32(len(s.slots))}
	at = s.skipSpace(at + 1)
	if s.peek(at) == closing {
		return at + 1
	}
	for {
		if isObject {
			at = s.key(at, &keys)
		}
		if s.fault == nil {
			at = s.value(at, depth)
		}
		if s.fault != nil {
			return at
		}
		at = s.skipSpace(at)
		switch s.peek(at) {
		case closing:
			return at + 1
		case ',':
			at = s.skipSpace(at + 1)
		default:
			return s.fail(at, errMalformed)
		}
	}
}

// key reads up to a member's value.
func (s *scanner) key(at int, keys *names) int {
	if s.peek(at) != '"' {
		return s.fail(at, errMalformed)
	}
	end := s.string(at)
	if s.fault != nil {
		return end
	}
	if !s.allowDuplicates && keys.repeats(Value{s.tree, int32(len(s.slots)) - 1}) {
		return s.fail(at, errDuplicate)
	}
	end = s.skipSpace(end)
	if s.peek(end) != ':' {
		return s.fail(end, errMalformed)
	}
	return s.skipSpace(end + 1)
}

// names finds a key that an object has twice.
type names struct {
	// first is the slot of the object's first key.
	first int32
	count int
	// lengths has a bit for the length of each key so far, and all holds the keys once there are many.
	lengths uint64
	all     map[string]bool
}

func (n *names) repeats(key Value) bool {
	name := key.Bytes()
	n.count++
	if n.all != nil {
		seen := n.all[string(name)]
		n.all[string(name)] = true
		return seen
	}
	length := uint64(1) << (len(name) % 64)
	if n.count > longList {
		n.all = map[string]bool{string(name): true}
	} else if n.lengths&length == 0 {
		n.lengths |= length
		return false
	}
	for i := n.first; i < key.index; i = key.tree.next(i + 1) {
		other := Value{key.tree, i}.Bytes()
		if bytes.Equal(other, name) {
			return true
		}
		if n.all != nil {
			n.all[string(other)] = true
		}
	}
	return false
}

// string admits lone surrogates, which clients produce by cutting an emoji in half.
func (s *scanner) string(start int) int {
	raw := s.raw
	for at := start + 1; ; {
		at = nextSpecial(raw, at)
		switch {
		case at < len(raw) && raw[at] == '"':
			s.addScalar(int32(start), int32(at+1))
			return at + 1
		case at+1 >= len(raw) && s.peek(at) == '\\':
			return s.fail(len(raw), errCutShort)
		case s.peek(at) != '\\':
			return s.fail(at, errMalformed)
		case escapedBy[raw[at+1]] != 0:
			at += 2
		case raw[at+1] == 'u' && at+6 <= len(raw) && isHex(raw[at+2:at+6]):
			at += 6
		case raw[at+1] == 'u' && isHex(raw[at+2:]):
			return s.fail(len(raw), errCutShort)
		default:
			return s.fail(at, errMalformed)
		}
	}
}

func isHex(digits []byte) bool {
	for _, c := range digits {
		if c-'0' > 9 && c|0x20-'a' > 5 {
			return false
		}
	}
	return true
}

// nextSpecial returns the offset of the next quote, backslash or control character, or the length of raw.
func nextSpecial(raw []byte, at int) int {
	const ones = 0x0101010101010101
	for ; at+8 <= len(raw); at += 8 {
		w := binary.LittleEndian.Uint64(raw[at:])
		// A subtraction borrows from the top bit of such a byte, and of no earlier one.
		found := ((w - ones*' ') | ((w ^ ones*'"') - ones) | ((w ^ ones*'\\') - ones)) &^ w & (ones * 0x80)
		if found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(raw) && raw[at] >= ' ' && raw[at] != '"' && raw[at] != '\\' {
		at++
	}
	return at
}

// bare reads a number, true, false or null.
func (s *scanner) bare(start int) int {
	end := start
	for end < len(s.raw) && isBare(s.raw[end]) {
		end++
	}
	switch word := s.raw[start:end]; {
	case isPlainWord(word), jsontext.Value(word).IsValid():
		s.addScalar(int32(start), int32(end))
		return end
	case end == len(s.raw) && len(s.slots) > 0:
		return s.fail(end, errCutShort)
	}
	return s.fail(start, errMalformed)
}

// isPlainWord knows the common scalars. The library judges the others.
func isPlainWord(word []byte) bool {
	switch string(word) {
	case "true", "false", "null", "0":
		return true
	}
	for _, c := range word {
		if c-'0' > 9 {
			return false
		}
	}
	return len(word) > 0 && word[0] != '0'
}
