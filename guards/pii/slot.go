package pii

import (
	"strings"
	"sync"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const (
	// maxLink is how many bytes may lie between a label and its value.
	maxLink = 48
	// maxStray is how many other words may lie between a label and a number.
	maxStray = 4
)

// A slot is a place where a label has announced a value.
type slot struct {
	phrase
	s     string
	start int
	// assigned says that a sign or a word such as "is" ties the value to the label. inCell says that a table does.
	assigned, inCell bool
	// quoted says that the value opens a string, as in code.
	quoted bool
}

// slotAfter finds where the value starts, for a phrase at s[from:to].
func slotAfter(p phrase, s string, from, to int) (v slot, ok bool) {
	isClosingTag := strings.HasSuffix(s[:from], "</")
	if p.force == heads || isClosingTag || p.isPartOfName(s, from) {
		return slot{}, false
	}
	v = slot{phrase: p, s: s, start: to, assigned: strings.HasSuffix(p.text, " is") || strings.HasSuffix(p.text, ":")}
	v.skipLink()
	if v.start == len(s) || v.start-to > maxLink {
		return slot{}, false
	}
	switch {
	case everyday.has(p.text):
		return v, v.assigned
	case p.kind == personName, p.kind == streetAddress, p.kind == chatID, p.force == hints:
		return v, true
	}
	if v.force == states {
		v.start += prefixAmong(s[v.start:], questionEnds)
	}
	v.start = nextCode(s, v.start, to+maxLink)
	return v, v.start > 0
}

// isPartOfName reports whether the phrase at s[i] ends a longer name that means something else: "file name", "op_vx".
func (p phrase) isPartOfName(s string, i int) bool {
	c := scan.At(s, i-1)
	isJoined := !scan.StartsWord(s, i) || strings.IndexByte("_-.", c) >= 0 && scan.IsLetter(scan.At(s, i-2))
	switch p.text {
	case "name":
		return isJoined || c == ' ' && scan.IsLetter(scan.At(s, i-2))
	case "vx", "eth", "aba":
		return isJoined
	}
	return false
}

// ties say that the value comes next, and fillers may stand between it and its label.
var (
	ties    = [...]string{":", "=", ">", "\t", "|", "is ", "was ", "是", "为", "為", "叫做", "叫", "改成", "填写", "填", "写"}
	fillers = [...]string{
		" ", "\"", "'", "*", "`", "\\", "“", "「", "【", "】", "]", "_", "#", "- ", "value", "number", "num", "no.", "no", "id", "line",
		"号码", "號碼", "号", "號", "址", "于", "人", "信息", "如下", "就", "也", "改", "在", "了",
	}
)

// questionEnds end a line that asks for a number. The next line, or the next message, is the answer.
var questionEnds = []string{
	"?\n", "?\r\n", "please?\n", ", please?\n", "多少?\n", "什么?\n", "吗?\n", "呢?\n",
}

type links struct{ ties, fillers []string }

// linksByFirstByte takes the byte with the bit of the small letters set.
var linksByFirstByte = sync.OnceValue(func() *[256]links {
	table := new([256]links)
	for _, tie := range ties {
		entry := &table[tie[0]|0x20]
		entry.ties = append(entry.ties, tie)
	}
	for _, filler := range fillers {
		entry := &table[filler[0]|0x20]
		entry.fillers = append(entry.fillers, filler)
	}
	return table
})

// skipLink moves over the likes of `": "`, ` number is ` and `号码是`.
func (v *slot) skipLink() {
	for stop, lines := v.start+maxLink, 0; v.start <= stop; {
		rest := v.s[v.start:]
		candidates := &linksByFirstByte()[scan.At(rest, 0)|0x20]
		tie, filler := prefixAmong(rest, candidates.ties), prefixAmong(rest, candidates.fillers)
		switch {
		case tie > 0:
			v.start, v.assigned = v.start+tie, true
		case filler > 0:
			v.start, v.quoted = v.start+filler, v.assigned && (rest[0] == '"' || rest[0] == '\'')
		case strings.HasPrefix(rest, "\r"):
			v.start++
		case strings.HasPrefix(rest, "\n") && v.assigned && lines == 0 && v.force == states:
			v.start, lines = v.start+1, 1
		case !v.assigned && v.kind == streetAddress && isLineNumber(rest):
			v.start++
		default:
			return
		}
	}
}

// isLineNumber recognises the 1 of "address1:".
func isLineNumber(s string) bool {
	return len(s) > 1 && (s[0] == '1' || s[0] == '2') && strings.IndexByte("\"':=>\t", s[1]) >= 0
}

// prefixAmong returns the length of the first of the list that starts s, in any case, or 0. A word must be whole.
func prefixAmong(s string, list []string) int {
	for _, prefix := range list {
		// Chinese words differ in their last byte far more than in their first.
		last := len(prefix) - 1
		if last >= len(s) || s[last]|0x20 != prefix[last]|0x20 || !scan.HasPrefixFold(s, prefix) {
			continue
		}
		if !scan.IsLetter(prefix[last]) || !scan.IsLetter(scan.At(s, last+1)) {
			return len(prefix)
		}
	}
	return 0
}

var alnum = scan.Alnum("")

// nextCode returns the start of the first number or code from s[i] on, or 0 if the sentence turns to something else first.
func nextCode(s string, i, stop int) int {
	for strays := 0; i < min(stop, len(s)) && strays <= 2*maxStray; {
		switch c := s[i]; {
		case scan.IsAlnum(c):
			end := alnum.Skip(s[:min(len(s), i+maxWallet)], i)
			if startsCode(s, i, end) {
				return i
			}
			if announcesOther(wordCue(s[i:end])) && !isOneOf(s[i:end], "id", "address", "account") {
				return 0
			}
			i, strays = end, strays+2
		case isHan(s, i):
			pair := s[i:min(len(s), i+6)]
			if announcesOther(chineseCue(pair)) && pair != "编号" {
				return 0
			}
			i, strays = i+3, strays+1
		case endsStatement(s, i):
			return 0
		default:
			i++
		}
	}
	return 0
}

// startsCode reports whether the word s[i:end] has a digit, or is the "QQ" of "QQ 12 34 56 C".
func startsCode(s string, i, end int) bool {
	isPrefix := end-i <= 2 && scan.IsUpper(s[i]) && scan.IsUpper(s[end-1]) && !isOneOf(s[i:end], "is", "no", "id")
	parted := scan.At(s, end) == ' ' || scan.At(s, end) == '-'
	return isPrefix && parted && scan.IsDigit(scan.At(s, end+1)) || strings.ContainsAny(s[i:end], "0123456789")
}

func announcesOther(k cueKind) bool {
	return k == cueOther || k == cueVersion || k == cuePhone || k == cueCall
}

func endsStatement(s string, i int) bool {
	isStop := s[i] == '.' && scan.At(s, i+1) == ' ' && !scan.IsDigit(scan.At(s, i+2))
	return isStop || strings.IndexByte("\n;!@$/{}<", s[i]) >= 0 || strings.HasPrefix(s[i:], "。")
}

// isHan reports whether a Chinese character starts at s[i].
func isHan(s string, i int) bool { return i >= 0 && i+3 <= len(s) && s[i]-0xE4 < 6 }

// read returns the end of the value, or 0 if none of the label's type is there.
func (v slot) read() (end int) {
	switch v.kind {
	case personName:
		if isHan(v.s, v.start) {
			return v.chineseName()
		}
		return v.latinName()
	case streetAddress:
		if isHan(v.s, v.start) {
			return v.chineseAddress()
		}
		return v.latinAddress()
	case chatID:
		return v.chatID()
	case cryptoWallet:
		return v.wallet()
	}
	return v.document()
}

// next moves to the value that follows one ending at s[end], in a list such as "A、B" or "A and B".
func (v slot) next(end int) (following slot, ok bool) {
	n := prefixAmong(v.s[end:], []string{"、", "和", " and ", " or "})
	v.start, v.assigned = end+n, false
	if v.kind == personName {
		v.label = &label{kind: personName, force: hints}
	}
	return v, n > 0 && v.start < len(v.s)
}
