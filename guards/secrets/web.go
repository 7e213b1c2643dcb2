package secrets

import (
	"encoding/base64"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

// authorization judges the credentials at s[end], after a scheme such as Bearer.
func (x *search) authorization(intro string, end int) {
	if !strings.Contains(strings.ToLower(intro), "basic") {
		x.token(end, "bearer token")
		return
	}
	value := x.run(end, encoded)
	decoded, _ := base64.StdEncoding.DecodeString(value[:len(value)&^3])
	_, password, ok := strings.Cut(string(decoded), ":")
	if ok && (password == "" || !isPlaceholder(password)) || len(value) == sample {
		x.markRun(end, end+1, paddedInURL, "password")
	}
}

var (
	paddedInURL = scan.Alnum("+/=%")
	cookieText  = scan.Alnum("_-.+/=~%:|!")
)

// sessionCookies are known by name alone. Other ids of sessions are secret only in a cookie: logs are full of them.
const sessionCookies = " jsessionid phpsessid connect.sid asp.net_sessionid laravel_session _gitlab_session ci_session "

// cookie judges the value after s[start:end], the end of a name such as "sessionid=".
func (x *search) cookie(start, end int) {
	i := end
	if scan.At(x.s, i) == '"' {
		i++
	}
	if len(x.run(i, cookieText)) < minToken {
		return
	}
	name := strings.ToLower(x.s[nameText.SkipBack(x.s, start, 24) : end-1])
	line := x.s[max(0, end-reach):start]
	line = strings.ToLower(line[strings.LastIndexByte(line, '\n')+1:])
	inCookie := strings.Contains(line, "cookie") || strings.Contains(line, " -b ")
	if (inCookie || scan.Listed(sessionCookies, name)) && x.isToken(i, cookieText) {
		x.markRun(i, i+1, cookieText, "session cookie")
	}
}

var escapedText = scan.Alnum("_-.~%!*+")

// escapedValue judges the value after a name and its sign in percent-encoding: "password%3D".
func (x *search) escapedValue(start, end int) {
	for _, opening := range [...]string{"%20", "+", "%22"} {
		if strings.HasPrefix(x.s[end:], opening) {
			end += len(opening)
		}
	}
	kind := nameAt(x.s, start, end)
	if kind < tokenName {
		return
	}
	text := x.run(end, escapedText)
	n := indexAny(text, "%26", "%22", "%20", "%3B", "%0A")
	value := unescape(text[:n])
	if len(value) < minPassword || isPlaceholder(value) {
		return
	}
	isToken := len(value) >= minToken && !isWords(value)
	switch {
	case kind != passwordName && !isToken:
	case n == sample:
		x.markRun(end, end+n, escapedText, "key or token")
	case kind == passwordName:
		x.mark(end, end+n, "password")
	default:
		x.mark(end, end+n, "key or token")
	}
}

// escapedURLPassword is given the place after "%3A%2F%2Fuser%3A".
func (x *search) escapedURLPassword(i int) {
	text := x.run(i, escapedText)
	text = text[:indexAny(text, "%2F")]
	if at := strings.LastIndex(text, "%40"); at > 0 && !isPlaceholder(unescape(text[:at])) {
		x.mark(i, i+at, "password")
	}
}

// indexAny returns where the first of some escapes is in s, or len(s).
func indexAny(s string, escapes ...string) int {
	s = strings.ToUpper(s)
	for _, escape := range escapes {
		s, _, _ = strings.Cut(s, escape)
	}
	return len(s)
}

// unescape decodes percent-encoding, and keeps what is not valid. Package net/url would add much to the module.
func unescape(s string) string {
	out := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		c := s[i]
		if isEscape(s, i) {
			n, _ := strconv.ParseUint(s[i+1:i+3], 16, 8)
			c = byte(n)
			i += 2
		}
		out = append(out, c)
	}
	return string(out)
}

func isEscape(s string, i int) bool {
	return scan.At(s, i) == '%' && scan.IsHex(scan.At(s, i+1)) && scan.IsHex(scan.At(s, i+2))
}

var colourText = scan.Of("0123456789;")

// startsWord is scan.StartsWord, but also after any percent-escape, and after a colour code that a log has spelt out.
func startsWord(s string, i int) bool {
	afterColour := scan.At(s, i-1) == 'm' && scan.At(s, colourText.SkipBack(s, i-1, 16)-1) == '['
	return scan.StartsWord(s, i) || isEscape(s, i-3) || afterColour
}
