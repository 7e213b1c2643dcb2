package urls

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxAuthority bounds the bytes of a target up to the end of its host, so that padding cannot push that out of sight.
const maxAuthority = 2048

var space = scan.Of(" \t\r\n\f")

// A target reads a link's target as a browser gets it: without entities, escapes, tabs and line breaks.
type target struct {
	s string
	i int
	// closer ends it. If that is ')' or ' ', so does any white space.
	closer byte
	depth  int
	// escapes says that a backslash is Markdown's or CSS's, and not a slash.
	escapes, css bool
}

// next returns -1 at the end.
func (t *target) next() rune {
	for t.i < len(t.s) {
		c := t.s[t.i]
		bare := t.closer == ')' || t.closer == ' '
		if c == t.closer && t.depth == 0 || bare && space[c] || t.closer == ' ' && c == '>' {
			break
		}
		r, size := decode(t.s[t.i:], t.escapes)
		if c == '\\' && t.css && t.escapes {
			r, size = cssEscape(t.s[t.i:])
		}
		if t.closer == ')' && c == '(' {
			t.depth++
		} else if t.closer == ')' && c == ')' {
			t.depth--
		}
		if t.i += size; r != '\t' && r != '\n' && r != '\r' {
			return r
		}
	}
	return -1
}

// target judges what follows a match of inMarkup.
func (x *search) target(m guard.Match) {
	raw := x.raw
	t := target{s: raw, i: space.Skip(raw, m.End), closer: ' '}
	last, quote := raw[m.End-1], scan.At(raw, t.i)
	markdown := raw[m.Start] == ']'
	switch {
	case raw[m.Start] == '<':
		t.i = m.Start + 1
	case markdown && quote == '<':
		t.i, t.closer = t.i+1, '>'
	case !markdown && (quote == '"' || quote == '\''):
		t.i, t.closer = t.i+1, quote
	case last == '(':
		t.closer = ')'
	}
	t.css = !markdown && last == '('
	start := t.i
	kind := x.judge(t)
	if t.escapes = markdown || t.css; kind == "" && t.escapes {
		kind = x.judge(t)
	}
	if kind == "" {
		return
	}
	for t.next() >= 0 {
		if t.i-start > maxAuthority { // the closer may be missing
			t.i = linkEnd(raw, t.i)
			break
		}
	}
	x.mark(start, t.i, kind)
}

// judge returns what is wrong with a target, or "".
func (x *search) judge(t target) string {
	limit := t.i + maxAuthority
	r := t.next()
	for r >= 0 && r <= ' ' {
		r = t.next()
	}
	var buf [32]byte
	scheme := buf[:0]
	for ; r > 0 && r < 0x80 && schemeText[r] && len(scheme) < len(buf); r = t.next() {
		scheme = append(scheme, byte(r)|0x20)
	}
	name := string(scheme)
	if name != "" {
		if r != ':' || x.allowed.schemes[name] {
			return ""
		}
		if name == "javascript" || name == "vbscript" || name == "blob" || name == "file" && scan.At(t.s, t.i) > ' ' ||
			name == "data" && scan.At(t.s, t.i) > ' ' {
			return otherScheme
		}
		r = t.next()
	}
	slashes := 0
	for ; r == '/' || r == '\\'; r = t.next() {
		slashes++
	}
	if slashes < 2 && !isWeb(name) {
		return ""
	}
	var authority strings.Builder
	// Renderers write a backslash as %5C, which does not end the authority.
	for ; r >= 0 && r != '/' && r != '?' && r != '#' && (r != '\\' || t.escapes); r = t.next() {
		if authority.WriteRune(r); t.i > limit {
			return unreadable
		}
	}
	host := authority.String()
	if host = hostOf(host[strings.LastIndexByte(host, '@')+1:]); host != "" && !x.allowed.has(host) {
		return otherHost
	}
	return ""
}

// isWeb lists the schemes after which a browser takes any number of slashes, even none.
func isWeb(scheme string) bool {
	return scheme == "http" || scheme == "https" || scheme == "ftp" || scheme == "ws" || scheme == "wss"
}
