package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// lastWords are how the name of a secret ends.
const lastWords = `(?:pass(?:word|wd|phrase)?|pwd|secret|token|key|auth(?:orization)?|credentials?|[?&]sig|_pat|_pw)` +
	`(?:_?\d|[_-](?:base|prod|live|dev|test|value|data|b64|base64))?`

// afterName is what may come between such a name and its value.
const afterName = `(?:\\?["'])?[\]*]{0,2}(?: {0,8}[:=]|\t| ?[是为為])` + // password = …
	`|(?:%22)?%3[ad]` + // password%3D…
	`|>|</(?:key|name)>\s{0,24}<(?:string|value)>` + // <password>…
	`|["']\s{1,16}value=` + // name="password" value=…
	`|" ?\{` + // variable "password" { default = …
	`|["'], ?["']` // put("password", "…

// introductions matches what comes just before a secret that has no format of its own.
// No match takes in more of the value than its quote, so a harmless one cannot hide the next.
const introductions = beginLine + `|` + keyBodies +
	`|://[\w.%+@-]{0,48}:|%3[Aa]%2[Ff]%2[Ff][\w.-]{0,32}%3[Aa]` + // postgres://app:…
	`|@(?:tcp|unix)\(|(?:thin:|oci:|sqlplus )\w{1,30}/` + // app:…@tcp(host)
	`|(?i:bearer(?: |%20|\+)|authorization["']?(?:[:=,\t]|%3[ad]) ?["']?(?:` + schemes + `)(?: |%20|\+)` +
	`|-(?:password|passwd|pass|storepass|keypass|token|secret|key|apikey) |identified by '|requirepass ` +
	`|(?:credentials?|auth|login) ?=? ?\(["'][\w.@\\-]{1,40}["'], ?["']` + // auth=("kim", "…
	`|(?:pass(?:word|wd|phrase)|secret|token|(?:api|access|secret|private|_)key)\(["']` + // setPassword("…
	`|` + lastWords + `(?:` + afterName + `)` +
	`|(?:sess(?:ion)?(?:_?id)?|sid|jwt|remember_?me)=` +
	`|(?:password|passphrase|secret|token|key)(?: (?:for|to|of)(?: [\w.@"'-]{1,16}){1,3})? is[ :]` +
	`|password(?: (?:for|to|of)(?: [\w.@-]{1,16}){1,3}:| ["']| to | ))` +
	`|IDENTIFIED BY ` +
	`|_?(?:PASSWORD|SECRET|TOKEN|KEY)["']?,?\s{0,16}["']?value["']?[:\t]` + // an entry of a container's environment
	`| (?:-u|--user)[ =]["']?[\w.@-]{1,48}:| -(?i:pass(?:word|wd|phrase)?|pwd|auth)[ =:]| -[pP]| -[aw] ` +
	`|(?:密[码碼钥鑰]|秘钥|口令|令牌)(?:["']? ?[:=\t是为為]|(?:修?改|设置?|設置?|重置)[成为為到]| |\b)`

const schemes = `basic|bearer|token|ssws|api-?key|api-token|key|bot|oauth|splunk|negotiate|ntlm|geniekey|klaviyo-api-key`

const (
	minPassword = 6
	minToken    = 16
)

// introduced tells by a match's text which kind of introduction it is.
func (x *search) introduced(m guard.Match) {
	start, end := x.around(m)
	switch intro := x.s[start:end]; {
	case strings.HasPrefix(intro, "-----"):
		x.privateKey(m)
	case intro[0] == 'M', strings.HasPrefix(intro, "LS0"), strings.HasPrefix(intro, "b3B"):
		x.keyBody(start)
	case intro[0] == ':':
		if !x.urlPassword(end) {
			x.assigned(start, end)
		}
	case intro[0] == '%':
		x.escapedURLPassword(end)
	case intro[0] == '@':
		x.beforeAddress(start)
	case intro[0] == ' ' && len(intro) <= len(" -a "):
		x.shortFlag(start)
	case strings.HasPrefix(intro, " -u"), strings.HasPrefix(intro, " --user"):
		x.userFlag(end)
	case intro[0] == ' ':
		x.longFlag(start+1, end)
	case intro[0] == '-':
		x.longFlag(start, end)
	case strings.HasSuffix(intro, "/"):
		x.oraclePassword(end)
	default:
		x.afterWords(start, end)
	}
}

// afterWords judges what follows an introduction that starts with a word.
func (x *search) afterWords(start, end int) {
	intro := x.s[start:end]
	last := intro[len(intro)-1]
	switch {
	case scan.HasPrefixFold(intro, "bearer"), scan.HasPrefixFold(intro, "authorization") && endsInSpace(intro):
		x.authorization(intro, end)
	case strings.EqualFold(intro, "password "), strings.EqualFold(intro, "password to "):
		x.afterTheWordPassword(end)
	case strings.EqualFold(intro, "requirepass "):
		x.argument(end)
	case last == '>':
		x.element(start, end)
	case last == '{':
		x.variable(start, end)
	case isEscape(x.s, end-3):
		x.escapedValue(start, end)
	case last == '"', last == '\'':
		x.beforeString(start, end)
	case last == '=' && isCookieName(intro):
		x.cookie(start, end)
	default:
		x.assigned(start, end)
	}
}

func endsInSpace(intro string) bool {
	return strings.HasSuffix(intro, " ") || strings.HasSuffix(intro, "+") || strings.HasSuffix(intro, "%20")
}

func isCookieName(intro string) bool {
	return len(intro) >= 3 && scan.Listed(" ses sid jwt rem ", strings.ToLower(intro[:3]))
}

// beforeString judges what follows an introduction that ends in the value's quote.
func (x *search) beforeString(start, end int) {
	intro := x.s[start:end]
	call, comma := strings.Contains(intro, "("), strings.Contains(intro, ",")
	switch {
	case call && comma:
		x.quotedPassword(end, intro[len(intro)-1:])
	case call:
		x.call(start, end)
	case comma:
		x.secondArgument(start, end)
	default:
		x.assigned(start, end)
	}
}

// afterTheWordPassword is strict, because anything may follow that word. Only in a .netrc file is it sure.
func (x *search) afterTheWordPassword(i int) {
	value := x.run(i, bare)
	if mixesCases(value) && !isWords(value) || inNetrc(x.s[max(0, i-reach):i]) && x.looksChosen(i) {
		x.barePassword(i, false)
	}
}

// inNetrc reports whether text ends in "login NAME password ".
func inNetrc(text string) bool {
	words := strings.Fields(text)
	return len(words) >= 3 && words[len(words)-3] == "login"
}
