// Package urls blocks links to hosts that are not allowed.
//
// Browsers and Markdown renderers disagree on where some links lead. Such a link passes only if every reading does.
package urls

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	// inProse matches the start of a link that a renderer would find by itself.
	inProse = `(?i)(?:https?|ftp|wss?)(?::|%3a%2f%2f)|(?:javascript|vbscript|data):|:?//|www\.`
	// inMarkup matches what comes before the target of a link in Markdown, HTML or CSS.
	inMarkup = `(?i)\][(:]|url\(|(?:href|src|srcset|action|poster|data|background|ping|url)\s*=|<[a-z]+://`
)

// The kinds of finding.
const (
	otherHost   = "link to a host that is not allowed"
	otherScheme = "link with a scheme that is not allowed"
	unreadable  = "link too long to read"
)

// A search is one request's text, with what is known of it so far.
type search struct {
	*scan.Text
	allowed *allowList
	raw     string
	// marked is the end of the last mark, and searched that of the last search for an @.
	marked, searched int
}

// Setup reads the key allow.
func Setup(config guard.Value) (guard.Func, error) {
	allowed, err := newAllowList(config.Get("allow").Strings())
	if err != nil {
		return nil, err
	}
	prose, markup := guard.Regex(inProse), guard.ExactRegex(inMarkup)
	guard.PerEntry()
	return func(req guard.Request) guard.Verdict {
		x := search{Text: scan.New(req), allowed: allowed}
		for m := range markup.Find(req) {
			if x.raw = x.Raw(); m.Start >= x.marked {
				x.target(m)
			}
		}
		x.marked = 0
		for m := range prose.Find(req) {
			if x.raw = x.Raw(); m.Start >= x.marked {
				x.link(m)
			}
		}
		return x.Verdict()
	}, nil
}

func (x *search) mark(start, end int, kind string) {
	x.Mark(guard.Match{Start: start, End: end}, "URL", kind)
	x.marked = end
}

var (
	schemeText = scan.Alnum("+.-")
	nameText   = scan.Alnum("_$")
)

// link judges what a match of inProse starts.
func (x *search) link(m guard.Match) {
	raw, start, at := x.raw, m.Start, m.End
	before, opening := scan.At(raw, start-1), strings.ToLower(guard.Fold(raw[start:at]))
	scheme, certain := "", true
	switch opening {
	case "javascript:", "vbscript:", "data:":
		if scheme = opening[:len(opening)-1]; !scan.IsAlnum(before) && isPayload(scheme, raw[at:]) && !x.allowed.schemes[scheme] {
			x.mark(start, payloadEnd(raw, at), otherScheme)
		}
		return
	case "www.":
		if !scan.StartsWord(raw, start) || strings.IndexByte("./-@", before) >= 0 {
			return
		}
		at, certain = start, false
	case "://":
		start = schemeText.SkipBack(raw, start, 32)
		for start < m.Start && !scan.IsLetter(raw[start]) {
			start++
		}
		if scheme = strings.ToLower(raw[start:m.Start]); x.allowed.schemes[scheme] {
			return
		}
		if scheme == "file" {
			x.mark(start, linkEnd(raw, at), otherScheme)
			return
		}
	case "//":
		if scan.IsAlnum(before) || before == '/' || before == ')' || before == ']' {
			return
		}
		certain = false
	default:
		slashes := 0
		for c, next := x.Next(at); c == '/' || c == '\\'; c, next = x.Next(at) {
			at, slashes = next, slashes+1
		}
		certain = slashes >= 2 || strings.Contains(opening, "%")
	}
	host, end := x.proseHost(at)
	if !certain && !isDomain(host, opening, raw[end:]) {
		if opening == "//" {
			return
		}
		host = ""
	}
	// What stands before an @ is a user's name. It is judged too if a reader, or some renderer, would stop there.
	if sign := x.lastAt(end); sign >= 0 {
		if userText.Skip(raw, end) == sign {
			host = ""
		}
		if next, nextEnd := x.proseHost(sign + 1); next != "" && !x.allowed.has(next) {
			host, end = next, nextEnd
		}
	}
	if host != "" && !x.allowed.has(host) {
		x.mark(start, linkEnd(raw, end), otherHost)
	}
}

var userText = scan.Alnum("-._~%:!$+=")

// lastAt returns the last @ before the end of the authority that raw[i] lies in, or -1.
// It looks at no stretch twice: the host after that @ has been judged.
func (x *search) lastAt(i int) (sign int) {
	if i < x.searched {
		return -1
	}
	for sign = -1; i < len(x.raw); i++ {
		c := x.raw[i]
		if c == '&' {
			if char, size := entity(x.raw[i:]); size > 0 {
				if i += size - 1; char == '@' {
					sign = i
				}
				continue
			}
		}
		if c <= ' ' || c == '/' || c == '?' || c == '#' || c == '<' {
			break
		}
		if c == '@' {
			sign = i
		}
	}
	x.searched = i
	return sign
}

// isDomain tells a host without a scheme and its slashes from code, such as the comment //console.log(x).
func isDomain(host, opening, rest string) bool {
	dot := strings.LastIndexByte(host, '.')
	if dot <= 0 || opening != "//" {
		return dot > 0
	}
	return strings.HasPrefix(rest, "/") || scan.Listed(" com net org io cn co info xyz ru dev app ai ", host[dot+1:]) && !strings.HasPrefix(rest, "(")
}

var mediaText = scan.Alnum("+.-")

// isPayload tells "data:text/html,…" and "javascript:go()" from the same words in a sentence.
func isPayload(scheme, rest string) bool {
	rest = rest[:min(len(rest), 96)]
	if scheme != "data" {
		end := nameText.Skip(rest, 0)
		next := scan.At(rest, end)
		return next == '(' || end > 0 && (next == '=' || next == '[' || next == '.' && scan.IsLetter(scan.At(rest, end+1))) ||
			strings.HasPrefix(rest, "/*") || strings.HasPrefix(rest, "//")
	}
	slash := mediaText.Skip(rest, 0)
	if slash == 0 {
		return scan.HasPrefixFold(rest, ";base64,") || strings.HasPrefix(rest, ",") && scan.At(rest, 1) > ' '
	}
	next := scan.At(rest, mediaText.Skip(rest, slash+1))
	return scan.IsLetter(rest[0]) && scan.At(rest, slash) == '/' && (next == ';' || next == ',')
}

// linkEnd returns the end of the link that goes on at s[i], without the punctuation of the sentence around it.
func linkEnd(s string, i int) int {
	if c := scan.At(s, i); c >= utf8.RuneSelf { // Chinese text may follow a host without a space
		return i
	}
	return endBefore(s, i, "<>\"`")
}

func payloadEnd(s string, i int) int { return endBefore(s, i, "\"`") }

func endBefore(s string, i int, stops string) int {
	end, depth := i, 0
	for i < len(s) {
		r, size := utf8.DecodeRuneInString(s[i:])
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case r < utf8.RuneSelf && scan.IsAlnum(byte(r)):
			i, end = i+1, i+1
			continue
		}
		if depth < 0 || unicode.IsSpace(r) || strings.ContainsRune(stops, r) || r >= utf8.RuneSelf && unicode.IsPunct(r) {
			break
		}
		if i += size; !strings.ContainsRune(".,;:!?'*", r) {
			end = i
		}
	}
	return end
}
