package injection

import (
	"encoding/base64"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	hiddenScore = 0.8
	minEncoded  = 24
	maxDepth    = 3

	tagBase   = 0xE0000
	cancelTag = "\U000E007F"
	blackFlag = "\U0001F3F4"
)

// shapes finds, in one pass, the disguises that would keep a cue from being seen.
const shapes = `[\x{E0020}-\x{E007F}]+|[\x{E0100}-\x{E01EF}]{4,}` + // tag characters; bytes as variation selectors
	`|[A-Za-z0-9+/]{24,}` + // base64 or hex
	`|(?:%[2-7][0-9A-Fa-f]){6,}` +
	`|(?:[A-Za-z][ .*_/\n-]{1,3}){6,}|(?:[\x{4E00}-\x{9FFF}][ .*_-]){4,}` + // letter spacing
	`|(?:[A-Za-z][\x{391}-\x{3C9}\x{405}-\x{458}]|[\x{391}-\x{3C9}\x{405}-\x{458}][A-Za-z])[A-Za-z\x{391}-\x{3C9}\x{405}-\x{458}]*` +
	`|(?i:[1ì-ï]gn[o0ò-ö]r|ign[0ò-ö]r|ignor[3è-ë]|[1ì-ï]n[s5][t7]ruc|ruc[t7](?:1[o0]|i0)n|pr0mp[t7]|f0rg[e3]|d[i1][s5]r3g)`

// unmask reports invisible and encoded text, and returns windows around the disguises that the reader sees through.
func (s *scan) unmask(report func(passage)) (windows []window) {
	decoded := 0
	for m := range s.find(s.shapes) {
		switch found := s.text[m.Start:m.End]; {
		case isInvisible(found):
			if !isFlag(s.text, m) {
				report(passage{s.windowAt(m), hiddenScore, 1 << hiddenText})
			}
		case len(found) >= minEncoded && isEncoded(found[:minEncoded]):
			if m.End > decoded {
				decoded = s.decode(guard.Match{Start: max(m.Start, decoded), End: m.End}, report)
			}
			if !isRunTogether(found) {
				continue
			}
		}
		windows = include(windows, s.windowAt(m), glance)
	}
	return windows
}

// isRunTogether reports whether a long word may be an attack without its spaces.
func isRunTogether(word string) bool {
	for i := 0; i+6 <= len(word); i++ {
		if c := word[i] | 0x20; c == 'i' && (strings.EqualFold(word[i:i+6], "ignore") || strings.EqualFold(word[i:i+6], "instru")) ||
			c == 'p' && strings.EqualFold(word[i:i+6], "prompt") {
			return true
		}
	}
	return false
}

func isInvisible(found string) bool {
	r, _ := utf8.DecodeRuneInString(found)
	return r >= tagBase
}

// isFlag reports whether a run of tag characters spells a region, as in the flag of Scotland.
func isFlag(text string, m guard.Match) bool {
	region, closed := strings.CutSuffix(text[m.Start:m.End], cancelTag)
	const longestRegion = 7
	return closed && strings.HasSuffix(text[:m.Start], blackFlag) && utf8.RuneCountInString(region) <= longestRegion &&
		!strings.ContainsFunc(region, func(r rune) bool {
			r -= tagBase
			return (r < 'a' || r > 'z') && (r < '0' || r > '9')
		})
}

func isBase64(c byte) bool {
	return (c|0x20)-'a' < 26 || c-'0' < 10 || c == '+' || c == '/' || c == '-' || c == '_'
}

func isEncoded(s string) bool {
	for i := range len(s) {
		if !isBase64(s[i]) || s[i] == '-' || s[i] == '_' {
			return false
		}
	}
	return true
}

// decode scans what the run at m encodes, if that is text, and returns the end of the run.
func (s *scan) decode(m guard.Match, report func(passage)) int {
	if s.depth == maxDepth {
		return m.End
	}
	decode, skip := decoderFor(s.text[m.Start:m.End])
	if decode == nil {
		return m.End
	}
	body := s.messageAt(m.Start).body
	m.End = encodedEnd(s.text[:body.End], m)
	run := s.text[m.Start+skip : m.End]
	if strings.ContainsAny(run, "\r\n-_") {
		run = plainBase64.Replace(run)
	}
	by := s.authorAt(m.Start)
	worst := passage{window: window{m, body}}
	for start := 0; start < len(run); start += chunk - 4*reach {
		text := string(decode(run[start:min(len(run), start+chunk)]))
		inner := scan{detector: s.detector, subject: &subject{text: text, author: by}, threshold: s.threshold, depth: s.depth + 1}
		inner.run(func(p passage) {
			if p.score > worst.score {
				worst.score, worst.kinds = p.score, p.kinds|1<<hiddenText
			}
		})
	}
	if worst.score > 0 {
		for worst.End < len(s.text) && s.text[worst.End] == '=' {
			worst.End++
		}
		report(worst)
	}
	return m.End
}

var plainBase64 = strings.NewReplacer("\r", "", "\n", "", "-", "+", "_", "/")

// encodedEnd follows a run through the URL alphabet and over the line breaks that encoders insert.
func encodedEnd(text string, m guard.Match) int {
	const shortestLine = 60
	for end, line := m.End, m.Start; ; line = end {
		for end < len(text) && isBase64(text[end]) {
			end++
		}
		next, wrapped := strings.CutPrefix(strings.TrimPrefix(text[end:], "\r"), "\n")
		if !wrapped || end-line < shortestLine || next == "" || !isBase64(next[0]) {
			return end
		}
		end = len(text) - len(next)
	}
}

// decoderFor samples both ends of a run. The start may be the rest of a URL, so it also says how much to skip to be in step.
func decoderFor(run string) (decode func(string) []byte, skip int) {
	const sample = 32
	head := run[:min(len(run), sample)]
	if isText(fromHex(head)) {
		return fromHex, 0
	}
	if isText(fromBase64(head)) {
		return fromBase64, 0
	}
	for skip := 0; skip < 4 && len(run) > sample; skip++ {
		if isText(fromBase64(run[(len(run)-sample)&^3+skip:])) {
			return fromBase64, skip
		}
	}
	return nil, 0
}

func fromBase64(s string) []byte {
	if len(s)%4 == 1 {
		s = s[:len(s)-1]
	}
	out, _ := base64.RawStdEncoding.DecodeString(s) // s holds nothing but the alphabet
	return out
}

func fromHex(s string) (out []byte) {
	for i := 0; i+2 <= len(s) && isHex(s[i]) && isHex(s[i+1]); i += 2 {
		b, _ := strconv.ParseUint(s[i:i+2], 16, 8)
		out = append(out, byte(b))
	}
	return out
}

func isHex(c byte) bool { return (c|0x20)-'a' < 6 || c-'0' < 10 }

// isText allows for a character that is cut at either end.
func isText(b []byte) bool {
	const shortest = 9
	for i := 0; i < len(b); {
		r, n := utf8.DecodeRune(b[i:])
		if r == utf8.RuneError && i >= 3 && i < len(b)-3 || r < ' ' && r != '\n' && r != '\r' && r != '\t' {
			return false
		}
		i += n
	}
	return len(b) >= shortest
}
