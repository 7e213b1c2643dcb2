package match

import "math/bits"

const (
	// maxIndexed is the longest text worth an index: longer ones hold a little of everything.
	maxIndexed = 128 << 10
	// indexBits is the size of the trigram filter. A KiB of prose sets about 4% of it.
	indexBits = 14
)

// An index says which bytes and trigrams a text lacks. It costs about half of one search, and spares most patterns
// theirs. It sees the text blurred.
type index struct {
	bytes    byteSet
	trigrams [1 << indexBits / 64]uint64
}

type byteSet [4]uint64

func (s *byteSet) add(b byte) { s[b/64] |= 1 << (b % 64) }

func (s *byteSet) meets(t *byteSet) bool { return s[0]&t[0]|s[1]&t[1]|s[2]&t[2]|s[3]&t[3] != 0 }

// blurred makes ASCII's cases, digits and spaces alike, so that (?i), \d and \s stand for one string instead of many.
var blurred = func() (table [256]byte) {
	for i := range table {
		switch b := byte(i); {
		case 'A' <= b && b <= 'Z':
			table[i] = b + 'a' - 'A'
		case '0' <= b && b <= '9':
			table[i] = '0'
		case '\t' <= b && b <= '\r':
			table[i] = ' '
		default:
			table[i] = b
		}
	}
	return table
}()

// trigram hashes the three low bytes of recent.
func trigram(recent uint32) uint16 {
	const goldenRatio = 0x9E3779B1
	return uint16(recent * (goldenRatio << 8 & (1<<32 - 1)) >> (32 - indexBits))
}

func newIndex(text string) *index {
	var (
		seen   [256]bool
		recent uint32
	)
	x := new(index)
	for i := range len(text) {
		b := blurred[text[i]]
		seen[b] = true
		recent = recent<<8 | uint32(b)
		h := trigram(recent)
		x.trigrams[h/64] |= bits.RotateLeft64(1, int(h))
	}
	for b, ok := range seen {
		if ok {
			x.bytes.add(byte(b))
		}
	}
	return x
}

// lacks reports whether the text's index shows that it cannot meet a need.
func (v *view) lacks(n *need) bool {
	if n == nil || len(v.text) > maxIndexed {
		return false
	}
	if v.index == nil {
		v.index = newIndex(v.text)
	}
	patience := 128 + len(v.text)/2
	return !v.index.allows(n, &patience)
}

// allows gives up, and says true, when searching would be quicker than asking further.
func (x *index) allows(n *need, patience *int) bool {
	if *patience--; *patience < 0 {
		return true
	}
	for _, h := range n.trigrams {
		if x.trigrams[h/64]&(1<<(h%64)) == 0 {
			return false
		}
	}
	for i := range n.bytes {
		if !x.bytes.meets(&n.bytes[i]) {
			return false
		}
	}
choices:
	for _, choice := range n.choices {
		for _, option := range choice {
			if x.allows(option, patience) {
				continue choices
			}
		}
		return false
	}
	return true
}
