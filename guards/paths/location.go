package paths

import (
	"path"
	"strconv"
	"strings"
)

// A location is a path without "." and, unless it climbs out of an unknown folder, without "..".
type location struct {
	// anchor is "/", a drive such as "c:/", "//" for a Windows share, "~/" for an unknown
	// home, another prefix that no root has, or "" for an unknown working directory.
	anchor string
	rest   string
}

func (l location) absolute() bool { return l.anchor == "/" || l.windows() }
func (l location) windows() bool  { return l.anchor == "//" || hasDrive(l.anchor) }
func (l location) escapes() bool  { return l.rest == ".." || strings.HasPrefix(l.rest, "../") }

func (l location) join(relative string) location {
	if l.absolute() {
		return location{l.anchor, path.Join("/", l.rest, relative)[1:]}
	}
	if l.rest = path.Join(l.rest, strings.TrimLeft(relative, "/")); l.rest == "." {
		l.rest = ""
	}
	return l
}

func (l location) under(root location) bool {
	if l.anchor != root.anchor {
		return false
	}
	if l.windows() {
		l.rest, root.rest = strings.ToLower(l.rest), strings.ToLower(root.rest)
	}
	inside := true
	if root.rest != "" {
		l.rest, inside = strings.CutPrefix(l.rest+"/", root.rest+"/")
	}
	return inside && !l.escapes()
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

func hasDrive(p string) bool { return len(p) >= 2 && p[1] == ':' && isLetter(p[0]) }

// slashed reads p as Windows does. A share keeps one backslash, to tell it from a path with a doubled slash.
func slashed(p string) string {
	if rest, ok := strings.CutPrefix(p, `\\?\`); ok && hasDrive(rest) {
		p = rest
	}
	if strings.HasPrefix(p, `\\`) {
		return `\/` + strings.ReplaceAll(p[2:], `\`, "/")
	}
	return strings.ReplaceAll(p, `\`, "/")
}

func split(p string) location {
	first, rest, nested := strings.Cut(p, "/")
	switch {
	case first == "" && nested:
		return location{anchor: "/"}.join(rest)
	case first == `\` && nested:
		return location{anchor: "//"}.join(rest)
	case hasDrive(first) && len(first) == 2 && nested:
		return location{anchor: strings.ToLower(first) + "/"}.join(rest)
	case first == "~" || first == "$HOME" || first == "${HOME}" || strings.EqualFold(first, "%USERPROFILE%"):
		return location{anchor: "~/"}.join(rest)
	case hasDrive(first):
		// C:name is relative to a folder that only the drive knows.
		return location{anchor: "?/"}.join(p[2:])
	case len(first) > 1 && first[0] == '~' && isLetter(first[1]) && (nested || !strings.Contains(first, ".")):
		return location{anchor: "~user/"}.join(rest)
	case nested && (first[0] == '$' || first[0] == '%' && strings.HasSuffix(first, "%")):
		return location{anchor: "?/"}.join(rest)
	case strings.HasSuffix(first, ":") && strings.HasPrefix(rest, "/"):
		return location{anchor: first + "//"}.join(rest)
	}
	return location{}.join(p)
}

// where holds the folders that paths start from. The zero location stands for an unknown one.
type where struct{ cwd, home location }

func folder(p string) location {
	if l := split(slashed(p)); l.absolute() {
		return l
	}
	return location{}
}

func (w where) resolve(p string) location {
	l := split(p)
	switch {
	case l.anchor == "":
		return w.cwd.join(l.rest)
	case l.anchor == "~/" && w.home.absolute():
		return w.home.join(l.rest)
	case l.anchor == "/" && w.cwd.windows() && strings.HasPrefix(p, "//"):
		l.anchor = "//"
	case l.anchor == "/" && hasDrive(w.cwd.anchor):
		l.anchor = w.cwd.anchor
	}
	return l
}

// readings returns every place that a tool might take the text to mean.
func (w where) readings(written string) (all []location, fault string) {
	spellings := []string{written}
	if trimmed := strings.TrimSpace(written); trimmed != written {
		spellings = append(spellings, trimmed)
	}
	if url := spellings[len(spellings)-1]; len(url) >= 5 && strings.EqualFold(url[:5], "file:") {
		p := fromURL(url[5:])
		spellings = []string{p}
		if end := strings.IndexAny(p, "?#"); end >= 0 {
			spellings = append(spellings, p[:end])
		}
	}
	for _, p := range spellings {
		if decoded := unescape(p); decoded != p {
			spellings = append(spellings, decoded)
		}
	}
	for _, p := range spellings {
		if strings.Contains(p, "\x00") {
			return nil, "a path holds a NUL character"
		}
		asWindows := w.resolve(slashed(p))
		if strings.Contains("/"+asWindows.rest, "/.. ") {
			return nil, `a path holds ".." with a space after it`
		}
		all = append(all, asWindows)
		// Elsewhere a backslash is part of a name, so a\b/../.. climbs one folder higher.
		if strings.Contains(p, `\`) && !asWindows.windows() {
			all = append(all, w.resolve(p))
		}
	}
	return all, ""
}

// fromURL returns the path of a file: URL. One with a host is a Windows share.
func fromURL(p string) string {
	// URL parsers drop these wherever they are.
	p = strings.Map(func(r rune) rune {
		if r == '\t' || r == '\n' || r == '\r' {
			return -1
		}
		return r
	}, p)
	if rest, ok := strings.CutPrefix(p, "//"); ok {
		host, name, _ := strings.Cut(rest, "/")
		if host != "" && !strings.EqualFold(host, "localhost") {
			return `\\` + rest
		}
		p = name
	}
	if p = strings.TrimPrefix(p, "/"); hasDrive(p) {
		return p
	}
	return "/" + p
}

// unescape decodes percent signs as lenient decoders do, which net/url does not: a faulty escape stays as it is.
func unescape(p string) string {
	var out []byte
	for i := 0; i < len(p); i++ {
		c := p[i]
		if c == '%' && i+2 < len(p) {
			if n, err := strconv.ParseUint(p[i+1:i+3], 16, 8); err == nil {
				c, i = byte(n), i+2
			}
		}
		out = append(out, c)
	}
	return string(out)
}
