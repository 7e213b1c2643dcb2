package secrets

import (
	"encoding/base64"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// introductions matches what comes just before a secret that has no format of its own.
// No match takes in more of the value than its quote, so a harmless one cannot hide the next.
const introductions = `-----BEGIN[A-Z0-9 ]{0,12} PRIVATE KEY(?: BLOCK)?-----` +
	`|://[\w.%+@-]{0,48}:` +
	`|(?i:bearer |authorization["']?[:\t] ?["']?(?:basic|token) |--(?:password|token|api-key) |identified by |<password>` +
	`|(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth|credentials?|[?&]sig)(?:_?\d|_(?:base|prod|live|dev|test|value))?` +
	`(?:\\?["'])?[\]*]{0,2}(?: {0,8}[:=]|\t| ?[是为為])` +
	`|(?:password|passphrase|secret|token|key)(?: (?:for|to|of)(?: [\w.@-]{1,16}){1,3})? is[ :]` +
	`|password(?: (?:for|to|of)(?: [\w.@-]{1,16}){1,3}:| ["']| to | ))` +
	`|_?(?:PASSWORD|SECRET|TOKEN|KEY)["']?,?\s{0,16}["']?value["']?[:\t]` + // an entry of a container's environment
	`|_(?:PASSWORD|SECRET|TOKEN|KEY)["'], ?["']| (?:-u|--user) ["']?[\w.@-]{1,24}:| -p[\w!@#$%^&*]{6}` +
	`|(?:密[码碼钥鑰]|秘钥|口令|令牌)(?:["']? ?[:=\t是为為]|(?:修?改|设置?|設置?|重置)[成为為到]| |\b)`

const (
	minPassword = 6
	minToken    = 16
)

func (x *search) introduced(m guard.Match) {
	start, end := x.around(m)
	switch intro := x.s[start:end]; {
	case strings.HasPrefix(intro, "-----"):
		x.privateKey(m)
	case strings.HasPrefix(intro, "://"):
		if !x.urlPassword(end) {
			x.assigned(start, end)
		}
	case strings.HasPrefix(intro, " -p"): // only MySQL's programs take a password so
		line := x.s[max(0, start-sample):start]
		if line = line[strings.LastIndexAny(line, "\n;|")+1:]; strings.Contains(line, "mysql") || strings.Contains(line, "mariadb") {
			x.barePassword(start+len(" -p"), false)
		}
	case strings.EqualFold(intro, "password "), strings.EqualFold(intro, "password to "):
		// Anything may follow these words, so it must look like nothing but a password.
		if value := x.run(end, bare); mixesCases(value) && !isWords(value) {
			x.barePassword(end, false)
		}
	case strings.HasPrefix(intro, " -"): // curl's user:password
		if value := x.run(end, bare); !strings.HasPrefix(value, "//") && digits.Skip(value, 0) < len(value) {
			x.barePassword(end, false)
		}
	case scan.HasSuffixFold(intro, "basic "):
		value := x.run(end, encoded)
		decoded, _ := base64.StdEncoding.DecodeString(value[:len(value)&^3])
		if _, password, ok := strings.Cut(string(decoded), ":"); ok && (password == "" || !isPlaceholder(password)) || len(value) == sample {
			x.markRun(end, end+1, encoded, "password")
		}
	case scan.HasSuffixFold(intro, "bearer "), scan.HasPrefixFold(intro, "authorization"):
		x.token(end, "bearer token")
	default:
		x.assigned(start, end)
	}
}

const bareMarks = "-._~%!$*+=:^@#?/|&"

var (
	userinfo = scan.Alnum("-._~%!$&*+=:;,^@#?(){}<>[]|")
	nameText = scan.Alnum("_-.")
	opening  = scan.Of(" \t:=>*")
	blank    = scan.Of(" \t\r\n")
	bare     = scan.Alnum(bareMarks)
	envValue = scan.Alnum(bareMarks + ",;")
)

// urlPassword is given the place after "://user:".
func (x *search) urlPassword(i int) bool {
	text := x.run(i, userinfo)
	at := strings.LastIndexByte(text, '@')
	if slashed := x.run(i, encoded); at < 0 && scan.At(x.s, i+len(slashed)) == '@' { // base64, pasted in without escapes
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

// assigned judges what follows s[start:end], which ends a name and says that its value comes next.
func (x *search) assigned(start, end int) {
	s := x.s
	if s[end-1] == '"' || s[end-1] == '\'' {
		end--
	}
	i := opening.Skip(s[:min(len(s), end+12)], end)
	compared := s[end-1] == '=' && scan.At(s, end) == '='
	// A quoted value may stand on the next line.
	if next := blank.Skip(s[:min(len(s), i+16)], i); scan.At(s, next) == '"' && s[end-1] == ':' && scan.At(s, end-2) == '"' {
		i = next
	}
	// A type may come between: password: str = "…"
	if after := alnum.Skip(s[:min(len(s), i+8)], i); s[end-1] == ':' && after > i && strings.HasPrefix(s[after:], " = ") {
		i = after + len(" = ")
	}
	if c := scan.At(s, i); c == '\\' || c == 'b' && (scan.At(s, i+1) == '"' || scan.At(s, i+1) == '\'') {
		i++
	}
	closer := ""
	for _, pair := range [...][2]string{{`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}, {"「", "」"}} {
		if strings.HasPrefix(s[i:], pair[0]) {
			i, closer = i+len(pair[0]), pair[1]
			break
		}
	}
	if closer == "" && (compared || bare.Skip(s[:min(len(s), i+minPassword)], i) < i+minPassword && s[i-1] != '\t') {
		return
	}
	kind := nameAt(s, start, end)
	if kind == secretName {
		kind = tokenName
		if value := x.run(i, bare); len(value) >= 8 && (closer != "" || len(value) < minToken || tokenText.Skip(value, 0) < len(value)) &&
			(opaque.Skip(value, 0) < len(value) || !isWords(value) && !isCode(value)) {
			kind = passwordName
		}
	}
	switch kind {
	case passwordName:
		if closer != "" {
			x.quotedPassword(i, closer)
		} else {
			// A tab parts a JSON key from its string, and a line of an .env file has no spaces.
			x.barePassword(i, i == end && (s[end-1] == '\t' || s[end-1] == '=' && scan.IsUpper(s[end-2])))
		}
	case tokenName:
		x.token(i, "key or token")
	case anyKey:
		// Hashes and UUIDs are what other keys hold, so only an environment variable or a URL is believed about those.
		value := x.run(i, opaque)
		named := strings.HasPrefix(s[max(0, start-1):], "_KEY") || s[start] == '_' || scan.At(s, start-1) == '?'
		if named || len(value) >= 24 && word.Skip(value, 0) == len(value) && mixesCases(value) {
			x.token(i, "key or token")
		}
	case harmless, secretName:
	}
}

func mixesCases(value string) bool {
	return strings.ContainsAny(value, "0123456789") && value != strings.ToLower(value) && value != strings.ToUpper(value)
}

var tokenText = scan.Alnum("_-.+/=~%")

// token marks a value that looks random.
func (x *search) token(i int, kind string) {
	value := strings.TrimRight(x.run(i, tokenText), ".")
	next := scan.At(x.s, i+len(value))
	if len(value) < minToken || next == '(' || next == '[' || strings.HasPrefix(x.s[i+len(value):], "...") {
		return
	}
	isAddress := len(value) == 42 && strings.HasPrefix(value, "0x") // of a coin's contract, which is also called a token
	if !isAddress && !isWords(value) && !isPlaceholder(value) && !isCode(value) {
		x.markRun(i, i+1, tokenText, kind)
	}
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

func (x *search) quotedPassword(i int, closer string) {
	text := x.s[i:min(len(x.s), i+sample)]
	n := 0
	// JSON's escapes arrive decoded, so a quote inside a word is part of the password.
	for n < len(text) && text[n] != '\n' && (!strings.HasPrefix(text[n:], closer) || n > 0 && scan.IsAlnum(scan.At(text, n+1))) {
		if text[n] == '\\' && x.s[i-2] != '\\' {
			n++
		}
		n++
	}
	value := strings.TrimSuffix(text[:min(n, len(text))], `\`)
	if len(value) < minPassword || isPlaceholder(value) {
		return
	}
	// With spaces or Chinese it is a message, or the code between two strings, unless it is a passphrase.
	if strings.ContainsFunc(value, func(r rune) bool { return r == ' ' || r >= 0x2E80 }) && !isPassphrase(value) {
		return
	}
	switch {
	case n < sample:
		x.mark(i, i+len(value), "password")
	case strings.Contains(value, " "):
		x.markRun(i, i+len(value), phraseText, "password")
	default:
		x.markRun(i, i+len(value), bare, "password")
	}
}

var phraseText = scan.Alnum(" -!")

func isPassphrase(value string) bool {
	if value[0] == ' ' || phraseText.Skip(value, 0) < len(value) {
		return false
	}
	for word := range strings.FieldsSeq(strings.ToLower(value)) {
		if isStock(word) || scan.Listed(" is must be not a an of to please should characters incorrect ", word) {
			return false
		}
	}
	return strings.Count(value, " ") >= 2
}

// barePassword marks a value without quotes. Unless it is known to be literal, it must not read as a word or as code.
func (x *search) barePassword(i int, literal bool) {
	value := x.run(i, bare)
	if literal && x.s[i-1] == '\t' {
		value = x.run(i, userinfo)
	} else if whole := x.run(i, envValue); literal && !strings.Contains(whole[len(value):], "=") && scan.At(x.s, i+len(whole)) <= ' ' {
		value = strings.TrimRight(whole, ",;") // in an .env file, where no other setting follows
	}
	long := len(value) == sample
	// In a query, & starts the next parameter.
	if amp := strings.IndexByte(value, '&'); amp >= 0 && scan.At(value, nameText.Skip(value, amp+1)) == '=' {
		value, long = value[:amp], false
	}
	next := scan.At(x.s, i+len(value))
	if value = strings.TrimRight(value, ".:?"); len(value) < minPassword || next == '(' || next == '[' || isPlaceholder(value) {
		return
	}
	if literal && (next == 0 || next == '\n' || next == '\r') {
		literal = !strings.Contains(value, ".") || !isCode(value)
	} else {
		literal = false
	}
	trimmed := strings.Trim(value, "*!&")
	readsAsWords := nameText.Skip(trimmed, 0) == len(trimmed) && !strings.ContainsAny(value, "0123456789") && isWords(value)
	if !literal && (readsAsWords || isCode(value) || strings.Contains(value, "://") || strings.Contains(value, "::")) {
		return
	}
	if long {
		x.markRun(i, i+len(value), bare, "password")
	} else {
		x.mark(i, i+len(value), "password")
	}
}
