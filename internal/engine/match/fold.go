package match

import (
	"math"
	"strings"
	"sync"
	"unicode/utf8"
	"unsafe"

	"golang.org/x/text/unicode/norm"

	"github.com/guardrail/guardrail/internal/engine/match/escape"
)

const (
	// maxMarks is the longest run of combining marks that is normalised as one, as in Unicode's stream-safe format.
	maxMarks = 30
	// maxEdit keeps an edit's lengths within 16 bits.
	maxEdit = math.MaxUint16 - 2*utf8.UTFMax
	// foldStride is how many bytes are folded between two looks at the clock.
	foldStride = 64 << 10
)

// Fold returns s as patterns see it: in NFKC, apart from forms that would mislead (², ½, ™), and without invisible
// characters, terminal codes or invalid bytes. Case is kept. It does not allocate when nothing changes.
func Fold(s string) string {
	f := folding{src: s}
	f.advance(len(s))
	return f.text()
}

// An edit is a place where the folded text differs from the original. Between edits the two are the same.
type edit struct {
	src, dst       int32
	srcLen, dstLen uint16
}

// A folding is a folded text, perhaps unfinished, and the way back to the original.
type folding struct {
	src    string
	read   int // src[:read] has been examined
	copied int // src[:copied] is represented in out
	out    []byte
	edits  []edit
	// hasGaps is true if some edit only removes.
	hasGaps bool

	private bool // the payer of the search pays for out and edits
	paid    int
}

func (f *folding) finish(lim *limits) error {
	for f.read < len(f.src) {
		if f.read > 0 {
			if err := lim.check(); err != nil {
				return err
			}
		}
		f.advance(min(f.read+foldStride, len(f.src)))
		if f.private {
			if err := f.settle(lim); err != nil {
				return err
			}
		}
	}
	return nil
}

// settle pays for what the last stride added.
func (f *folding) settle(lim *limits) error {
	weight := cap(f.out) + cap(f.edits)*int(unsafe.Sizeof(edit{}))
	if err := lim.hold(weight - f.paid); err != nil {
		return err
	}
	f.paid = weight
	return nil
}

func (f *folding) changed() bool { return len(f.edits) > 0 }

// text is valid once the folding is finished.
func (f *folding) text() string {
	if !f.changed() {
		return f.src
	}
	return unsafe.String(unsafe.SliceData(f.out), len(f.out)) // out is never written again
}

// advance folds up to stop, or a little beyond it to complete a character.
func (f *folding) advance(stop int) {
	for f.read < stop {
		n := strings.IndexByte(f.src[f.read:stop], escape.Byte)
		if n < 0 {
			f.foldCharacters(stop)
			break
		}
		f.foldCharacters(f.read + n)
		f.dropCodes()
	}
	if f.read == len(f.src) && f.changed() {
		f.out, f.copied = append(f.out, f.src[f.copied:]...), len(f.src)
	}
}

// dropCodes reads an escape byte, and removes the terminal codes that start there.
func (f *folding) dropCodes() {
	start, end := f.read, f.read
	for {
		n := escape.Len(f.src[end:])
		if n == 0 || end+n-start > maxEdit {
			break
		}
		end += n
	}
	if end > start {
		f.replace(start, end, "")
	}
	f.read = max(end, start+1)
}

// foldCharacters is advance for text without an escape byte.
func (f *folding) foldCharacters(stop int) {
	s, i := f.src, f.read
	for i < stop {
		switch c := s[i]; {
		case c < utf8.RuneSelf:
			i = skipASCII(s[:stop], i+1)
		case isIdeographAt(s, i):
			i += 3
		default:
			r, n := utf8.DecodeRuneInString(s[i:])
			if t := traitsOf(r); t == 0 {
				i += n
			} else {
				i = f.rewrite(i, r, n, t)
			}
		}
	}
	f.read = i
}

// isIdeographAt reports whether s[i] starts one of U+4000 to U+9FFF: the common ideographs, none of which folds.
func isIdeographAt(s string, i int) bool {
	return i+2 < len(s) && s[i]-0xE4 < 6 && s[i+1]&0xC0 == 0x80 && s[i+2]&0xC0 == 0x80
}

func skipASCII(s string, i int) int {
	const highBits = 0x8080808080808080
	if i < len(s) && s[i] >= utf8.RuneSelf {
		return i
	}
	for ; i+32 <= len(s); i += 32 {
		b := s[i : i+32]
		if (load64(b)|load64(b[8:])|load64(b[16:])|load64(b[24:]))&highBits != 0 {
			break
		}
	}
	for i < len(s) && s[i] < utf8.RuneSelf {
		i++
	}
	return i
}

func load64(s string) uint64 {
	_ = s[7]
	return uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
		uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
}

// rewrite folds the character r, of n bytes at i, with any marks that follow it. It returns where to go on.
func (f *folding) rewrite(i int, r rune, n int, t traits) int {
	if t == replaced {
		end := i + n
		if end < len(f.src) && f.src[end] >= utf8.RuneSelf && !isIdeographAt(f.src, end) {
			end, _ = f.marks(end)
		}
		if end > i+n {
			return f.compose(i, end)
		}
		f.replace(i, end, formOf(r))
		return end
	}
	end, invisibleEnd := f.marks(i)
	if end == i {
		f.replace(i, invisibleEnd, "")
		return invisibleEnd
	}
	if i > f.copied {
		if base, size := utf8.DecodeLastRuneInString(f.src[:i]); traitsOf(base) == 0 {
			return f.compose(i-size, end)
		}
	}
	if t == dropped { // no base to join: keep the invisible characters outside the mark's edit
		mark := i + strings.IndexFunc(f.src[i:end], func(r rune) bool { return traitsOf(r) != dropped })
		f.replace(i, mark, "")
		return mark
	}
	return f.compose(i, end)
}

// marks reads the combining and invisible characters at i. It returns the end of the last mark, and of them all.
func (f *folding) marks(i int) (lastMark, end int) {
	lastMark, end = i, i
	for count := 0; end < len(f.src) && end-i < maxEdit && count < maxMarks; {
		r, n := utf8.DecodeRuneInString(f.src[end:])
		t := traitsOf(r)
		if t&(joining|dropped) == 0 {
			break
		}
		end += n
		if t&joining != 0 {
			lastMark = end
			count++
		}
	}
	return lastMark, end
}

// compose folds src[start:end], a character and its marks, and returns end.
func (f *folding) compose(start, end int) int {
	cluster := f.src[start:end]
	var buf [64]byte
	forms := buf[:0]
	for _, r := range cluster {
		if t := traitsOf(r); t&replaced != 0 {
			forms = append(forms, formOf(r)...)
		} else if t != dropped {
			forms = utf8.AppendRune(forms, r)
		}
	}
	form := cluster
	if string(forms) != cluster {
		form = string(forms)
	}
	if norm.NFC.QuickSpanString(form) < len(form) {
		form = nfc(form)
	}
	if form != cluster {
		f.replace(start, end, form)
	}
	return end
}

var normalizers = sync.Pool{New: func() any { return new(norm.Iter) }}

// nfc is norm.NFC.String, which allocates even when s only looks as if it might change, as much Indic text does.
func nfc(s string) string {
	it := normalizers.Get().(*norm.Iter)
	it.InitString(norm.NFC, s)
	same := string(it.Next()) == s
	it.InitString(norm.NFC, "") // let go of the text
	normalizers.Put(it)
	if same {
		return s
	}
	return norm.NFC.String(s)
}

func (f *folding) replace(start, end int, form string) {
	if f.out == nil {
		f.out = make([]byte, 0, len(f.src))
		f.edits = make([]edit, 0, (len(f.src)-start)/24+1)
	}
	f.out = append(f.out, f.src[f.copied:start]...)
	f.edits = append(f.edits, edit{int32(start), int32(len(f.out)), uint16(end - start), uint16(len(form))})
	f.out = append(f.out, form...)
	f.copied, f.hasGaps = end, f.hasGaps || form == ""
}
