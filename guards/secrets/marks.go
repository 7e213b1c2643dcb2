package secrets

import (
	"encoding/base64"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// unmarked matches in the keys that have no fixed text: Discord's and Zhipu's.
const unmarked = `\.[\w-]{6}\.[\w-]{27}|[0-9a-f]{8}\.[A-Za-z0-9]{16}`

type mark struct {
	text string
	*format
}

// formats holds the marks by their first byte, and the shapes.
type formats struct {
	marks     [128][]mark
	templates []template
}

func newFormats() *formats {
	all := &formats{templates: newTemplates()}
	for i := range table {
		for text := range strings.SplitSeq(table[i].marks, " ") {
			all.marks[text[0]] = append(all.marks[text[0]], mark{text, &table[i]})
		}
	}
	return all
}

func (all *formats) pattern() string {
	var b strings.Builder
	b.WriteString(`(?:eyJ`)
	for _, marks := range &all.marks {
		for _, m := range marks {
			b.WriteString(`|\Q` + m.text + `\E`)
		}
	}
	return b.String() + `)[\w.+/~=-]{12}|` + unmarked + `|` + shapeHints
}

// within tries each place in a match, since a mark that leads nowhere may cover one that does.
func (all *formats) within(x *search, m guard.Match) {
	i, end := x.around(m)
	all.shaped(x, i, end)
	for ; i < end; i++ {
		if c := x.s[i]; c < 0x80 && (all.keyAt(x, i) || c == 'e' && x.jwtAt(i) || c == '.' && x.unmarkedAt(i)) {
			i = max(i, x.Folded(x.done)-1)
		}
	}
}

func (all *formats) keyAt(x *search, i int) bool {
	s, found := x.s, mark{}
	for _, m := range all.marks[s[i]] {
		if len(m.text) > len(found.text) && strings.HasPrefix(s[i:], m.text) {
			found = m
		}
	}
	if found.format == nil || found.lead == 0 && s[i] != '.' && !startsWord(s, i) {
		return false
	}
	start, from := i, i+len(found.text)
	body := x.run(from, found.body)
	if len(body) < found.least || found.exact && (len(body) > found.least || scan.IsAlnum(scan.At(s, from+len(body)))) {
		return false
	}
	if found.body != upper && isNoKey(body) || isFiller(body) {
		return false
	}
	switch {
	case found.text == ":AA":
		start = digits.SkipBack(s, i, 12)
	case found.lead > 0:
		start = found.body.SkipBack(s, i, found.lead)
	case found.kind == "webhook":
		start = from
	}
	if found.lead > 0 && i-start < found.lead {
		return false
	}
	x.markRun(start, from+1, found.body, found.kind)
	if found.kind == "AWS key" && found.body == upper {
		x.secretAfterID(from + len(body))
	}
	return true
}

var bases = scan.Of("ACGTN")

// isNoKey recognises a name or a gene that happens to start like a key. A digit in an unbroken run speaks for a key.
func isNoKey(body string) bool {
	unbroken := alnum.Skip(body, 0) == len(body) && strings.ContainsAny(body[:len(body)-1], "0123456789")
	return isWords(body) && !unbroken || bases.Skip(body, 0) == len(body)
}

var separators = scan.Of(" \t\r\n,;:|\"'")

// secretAfterID marks the secret that follows an AWS key's id with no name, as in the console's CSV file.
func (x *search) secretAfterID(end int) {
	i := separators.Skip(x.s[:min(len(x.s), end+8)], end)
	if value := x.run(i, encoded); len(value) == 40 && !isWords(value) && !isFiller(value) {
		x.mark(i, i+len(value), "AWS key")
	}
}

var digits = scan.Of("0123456789")

func (x *search) jwtAt(i int) bool {
	if !strings.HasPrefix(x.s[i:], "eyJ") || !startsWord(x.s, i) {
		return false
	}
	header := x.run(i, word)
	if len(header) < sample {
		// An encrypted token may have an empty second part.
		if rest := x.s[i+len(header):]; len(header) < 15 || !strings.HasPrefix(rest, ".") ||
			len(strings.Trim(x.run(i+len(header), dotted), ".")) < 16 {
			return false
		}
	} else if !opensHeader(header) {
		return false
	}
	x.markRun(i, i+len(header), dotted, "JWT")
	return true
}

// opensHeader tells a token's long header from other JSON in base64, without waiting for its end.
func opensHeader(text string) bool {
	decoded, _ := base64.RawURLEncoding.DecodeString(text[:8])
	return len(decoded) == 6 && decoded[5] == '"' && scan.Listed(" alg typ kid enc cty jku jwk x5c x5t x5u zip ", string(decoded[2:5]))
}

// unmarkedAt is given the first point in a key.
func (x *search) unmarkedAt(i int) bool {
	s, after := x.s, x.run(i+1, word)
	if start := hex.SkipBack(s, i, 32); i-start == 32 && scan.StartsWord(s, start) && len(after) == 16 && !isWords(after) && !isFiller(after) {
		x.mark(start, i+1+len(after), "API key")
		return true
	}
	start := word.SkipBack(s, i, 29)
	if n := i - start; n < 24 || n > 28 || s[start] < 'M' || s[start] > 'O' || len(after) != 6 || scan.At(s, i+7) != '.' {
		return false
	}
	if last := x.run(i+8, word); len(last) < 27 || isWords(last) || isFiller(last) || isWords(s[start:i]) {
		return false
	}
	x.markRun(start, i+9, word, "Discord token")
	return true
}
