package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

var (
	userinfo        = scan.Alnum(userinfoMarks)
	slashedUserinfo = scan.Alnum(userinfoMarks + "/")
	hostText        = scan.Alnum("-._")
)

const userinfoMarks = "-._~%!$&*+=:;,^@#?(){}<>[]|"

// urlPassword is given the place after "://user:".
func (x *search) urlPassword(i int) bool {
	text := x.run(i, userinfo)
	at := strings.LastIndexByte(text, '@')
	if slashed := x.slashedPassword(i, text, at); slashed != "" {
		text, at = slashed, len(slashed)
	}
	if port := digits.Skip(text, 0); port > 0 && port <= 5 && strings.IndexByte("/?#,;)]>|", scan.At(text, port)) >= 0 {
		return false
	}
	switch {
	case at > 0 && !isPlaceholder(text[:at]):
		x.mark(i, i+at, "password")
	case at < 0 && len(text) == sample && !isPlaceholder(text):
		x.markRun(i, i+1, scan.Alnum("-._~%!$&*+=:"), "password")
	default:
		return false
	}
	return true
}

// slashedPassword returns a password that was pasted in with a slash unescaped. The text before the slash has
// its last @ at the given offset, or none.
func (x *search) slashedPassword(i int, text string, at int) string {
	whole := x.run(i, slashedUserinfo)
	next := strings.IndexByte(whole[len(text):], '@')
	if next < 0 {
		return ""
	}
	password := whole[:len(text)+next]
	if at < 0 {
		if encoded.Skip(password, 0) == len(password) || mixesCases(password) && !isWords(text) {
			return password
		}
		return ""
	}
	afterHost := scan.At(text, hostText.Skip(text, at+1))
	if afterHost == 0 || strings.IndexByte(":?,[${<", afterHost) >= 0 {
		return ""
	}
	return password
}

var driverPassword = scan.Alnum("-._~%!$&*+=^@#?/|")

// beforeAddress is given the place of the @ in "user:password@tcp(host)", as Go's MySQL driver has it.
func (x *search) beforeAddress(at int) {
	start := driverPassword.SkipBack(x.s, at, sample)
	if start < at && scan.At(x.s, start-1) == ':' && !isPlaceholder(x.s[start:at]) {
		x.mark(start, at, "password")
	}
}

// oraclePassword is given the place after "thin:user/".
func (x *search) oraclePassword(i int) {
	text := x.run(i, driverPassword)
	if at := strings.LastIndexByte(text, '@'); at > 0 && !isPlaceholder(text[:at]) {
		x.mark(i, i+at, "password")
	}
}

// inConnectionString reports whether the setting whose name is at s[start] has neighbours such as "Server=db;".
func (x *search) inConnectionString(start int) bool {
	line := x.s[max(0, start-longLine):min(len(x.s), start+sample)]
	if !strings.Contains(line, ";") {
		return false
	}
	line = strings.ToLower(line)
	for _, setting := range [...]string{"server=", "data source=", "database=", "initial catalog=", "user id=", "uid=", "username=", "dsn="} {
		i := strings.Index(line, setting)
		if i >= 0 && scan.StartsWord(line, i) && scan.At(line, i-1) != '.' {
			return true
		}
	}
	return false
}

var settingText = scan.Alnum(bareMarks + "(),[]<>")

// connectionPassword marks a value that runs to a semicolon, or stands in ODBC's braces. It reports whether there is one.
func (x *search) connectionPassword(i int) bool {
	if scan.At(x.s, i) == '{' {
		value, _, closed := strings.Cut(x.s[i+1:min(len(x.s), i+sample)], "}")
		isExpression := strings.ContainsAny(value, " \n\"'") || readsAsCode(value)
		if closed && len(value) >= minPassword && !isExpression && !isPlaceholder(value) {
			x.mark(i+1, i+1+len(value), "password")
		}
		return true
	}
	value := x.run(i, settingText)
	next := scan.At(x.s, i+len(value))
	endsString := scan.At(x.s, nameText.SkipBack(x.s, i-1, 16)-1) == ';' && (next <= ' ' || next == '"')
	if next != ';' && !endsString || len(value) == sample {
		return false
	}
	if len(value) >= minPassword && !isPlaceholder(value) && (!strings.Contains(value, ".") || !isCode(value)) {
		x.mark(i, i+len(value), "password")
	}
	return true
}
