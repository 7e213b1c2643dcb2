package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
)

const bareMarks = "-._~%!$*+=:^@#?/|&"

var (
	nameText  = scan.Alnum("_-.")
	opening   = scan.Of(" \t:=>*")
	blank     = scan.Of(" \t\r\n")
	bare      = scan.Alnum(bareMarks)
	tokenText = scan.Alnum("_-.+/=~%")
)

// assigned judges what follows s[start:end], which ends a name and says that its value comes next.
func (x *search) assigned(start, end int) {
	if x.s[end-1] == '"' || x.s[end-1] == '\'' {
		end--
	}
	x.valueAt(start, end, end)
}

// valueAt judges the value that follows the sign before s[sign], given the name that ends in s[start:end].
func (x *search) valueAt(start, end, sign int) {
	s := x.s
	i, isBlock := x.skipToValue(start, sign)
	i, closer := x.openQuote(i)
	quoted := closer != ""
	compared := s[sign-1] == '=' && scan.At(s, sign) == '='
	short := brackets.Skip(s[:min(len(s), i+minPassword)], i) < i+minPassword && s[i-1] != '\t' && scan.At(s, i) != '{'
	if !quoted && (compared || short) {
		return
	}
	kind := x.kindOf(start, end, i, quoted)
	adjoins := i == sign
	switch {
	case kind != passwordName:
		x.named(kind, start, i)
	case quoted:
		x.quotedPassword(i, closer)
	case adjoins && s[sign-1] == '=' && x.inConnectionString(start) && x.connectionPassword(i):
	default:
		// A tab parts a JSON key from its string, and a line of an .env file has no spaces.
		inEnv := s[sign-1] == '=' && scan.IsUpper(s[sign-2])
		x.barePassword(i, isBlock || adjoins && (s[sign-1] == '\t' || inEnv))
	}
}

// skipToValue returns where the value after a sign starts, and whether it is a block of YAML.
func (x *search) skipToValue(start, sign int) (i int, isBlock bool) {
	s := x.s
	i = opening.Skip(s[:min(len(s), sign+12)], sign)
	if s[sign-1] != ':' {
		return i, false
	}
	if strings.HasSuffix(s[:word.SkipBack(s, start, 32)], "${") && scan.At(s, sign) == '-' { // ${PASSWORD:-default}
		return sign + 1, false
	}
	for _, header := range [...]string{" |", " |-", " >", " >-"} {
		if after := sign + len(header); strings.HasPrefix(s[sign:], header) && (scan.At(s, after) == '\n' || scan.At(s, after) == '\r') {
			return blank.Skip(s[:min(len(s), after+24)], after), true
		}
	}
	// A quoted value may stand on the next line.
	if next := blank.Skip(s[:min(len(s), i+16)], i); scan.At(s, next) == '"' && scan.At(s, sign-2) == '"' {
		return next, false
	}
	// A type may come between: password: str = "…"
	if after := alnum.Skip(s[:min(len(s), i+8)], i); after > i && strings.HasPrefix(s[after:], " = ") {
		return after + len(" = "), false
	}
	return i, false
}

// openQuote returns the place after any quote at s[i], and what will close it.
func (x *search) openQuote(i int) (after int, closer string) {
	s := x.s
	isBytes := scan.At(s, i) == 'b' && (scan.At(s, i+1) == '"' || scan.At(s, i+1) == '\'')
	if scan.At(s, i) == '\\' || isBytes {
		i++
	}
	for _, pair := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"「", "」"}} {
		if strings.HasPrefix(s[i:], pair[0]) {
			return i + len(pair[0]), pair[1]
		}
	}
	return i, ""
}

// kindOf is nameAt, but settles by the value at s[i] whether a "secret" is a password or a token.
func (x *search) kindOf(start, end, i int, quoted bool) nameKind {
	kind := nameAt(x.s, start, end)
	if kind != secretName {
		return kind
	}
	value := x.run(i, bare)
	couldBeToken := !quoted && len(value) >= minToken && tokenText.Skip(value, 0) == len(value)
	isName := opaque.Skip(value, 0) == len(value) && (isWords(value) || isCode(value) || namesSecret(value) || isObjectID(value))
	if len(value) < 8 || couldBeToken || isName {
		return tokenName
	}
	return passwordName
}

// named judges the value at s[i], which is no password. The last word of its name starts at s[start].
func (x *search) named(kind nameKind, start, i int) {
	s := x.s
	if strings.HasPrefix(s[i:], "base64:") {
		i += len("base64:")
	}
	if kind == anyKey {
		// Hashes and UUIDs are what other keys hold, so only an environment variable or a URL is believed about those.
		value := x.run(i, opaque)
		believed := strings.HasPrefix(s[max(0, start-1):], "_KEY") || s[start] == '_' || scan.At(s, start-1) == '?'
		looksIssued := len(value) >= 24 && word.Skip(value, 0) == len(value) && mixesCases(value)
		if believed || looksIssued {
			kind = tokenName
		}
	}
	if kind == tokenName {
		x.token(i, "key or token")
	}
}

func mixesCases(value string) bool {
	return strings.ContainsAny(value, "0123456789") && value != strings.ToLower(value) && value != strings.ToUpper(value)
}

// token marks a value that looks random.
func (x *search) token(i int, kind string) {
	if x.isToken(i, tokenText) {
		x.markRun(i, i+1, tokenText, kind)
	}
}

func (x *search) isToken(i int, set *scan.Set) bool {
	value := strings.TrimRight(x.run(i, set), ".")
	next := scan.At(x.s, i+len(value))
	if len(value) < minToken || next == '(' || next == '[' || strings.HasPrefix(x.s[i+len(value):], "...") {
		return false
	}
	isAddress := len(value) == 42 && strings.HasPrefix(value, "0x") // of a coin's contract, which is also called a token
	isName := isWords(value) || isCode(value) || isOneWord(value) || namesSecret(value)
	return !isAddress && !isName && !isPlaceholder(value) && !isObjectID(value)
}

// isCode recognises an expression such as cfg.db.pass2, or a file's name.
func isCode(value string) bool {
	first, _, dotted := strings.Cut(value, ".")
	return (dotted || strings.Contains(value, "_")) && opaque.Skip(value, 0) == len(value) && !scan.IsDigit(value[0]) &&
		isWords(first) && isWords(strings.Map(withoutDigits, value))
}

func withoutDigits(r rune) rune {
	if '0' <= r && r <= '9' {
		return -1
	}
	return r
}
