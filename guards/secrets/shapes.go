package secrets

import (
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A shape is a family of keys whose fixed text is too common to go by, or comes last.
// Its pattern matches no more than the reach, and the rest of a longer key is masked unread.
type shape struct{ pattern, example string }

var shapes = []shape{
	{`A3-[A-Z0-9]{6}-[A-Z0-9]{6}[A-Z0-9-]{23}`, "A3-{A6}-{A6}-{A5}-{A5}-{A5}-{A5}"}, // 1Password
	{`pat[A-Za-z0-9]{14}\.[0-9a-f]{32}`, "pat{a14}.{h64}"},                          // Airtable
	{`(?:sc|ext|scauth|authress)_\w{5,30}\.\w{4,6}\.acc[_-]`, "sc_{a9}.{a4}.acc_{a12}.{a64}"},
	{`4b1d[A-Za-z0-9]{38}\b`, "4b1d{a38}"},                                                // ClickHouse
	{`cio[A-Za-z0-9]{32}\b`, "cio{a32}"},                                                  // crates.io
	{`\d{15,16}\|[\w-]{27}`, "{d15}|{a27}"},                                               // Facebook, for an app
	{`EAA[A-Z][A-Za-z0-9]{86}`, "EAAC{a140}"},                                             // Facebook, for a page
	{`[ps]at\.[\w-]{22}\.[A-Za-z0-9]{24}\.`, "pat.{a22}.{a24}.{a20}"},                     // Harness
	{`[0-9a-f]{32}-us\d`, "{h32}-us14"},                                                   // Mailchimp
	{`[A-Za-z0-9]{6}_[A-Za-z0-9]{29}_mmk`, "{a6}_{a29}_mmk"},                              // MaxMind
	{`[a-z0-9]{32}(?:[a-f0-9]{4}|FFFF)NRAL`, "{h36}NRAL"},                                 // New Relic
	{`EAAA[\w-]{60}\b`, "EAAA{a60}"},                                                      // Square
	{`[sbr]\.[A-Za-z0-9]{24}\b`, "s.{a24}"},                                               // Vault, before 1.10
	{`sl\.(?:u\.)?[\w-]{64}`, "sl.{a136}"},                                                // Dropbox
	{`AAAAAAAAAAAAAAAAAAAAA[A-Za-z0-9%]{40,60}%3D`, "AAAAAAAAAAAAAAAAAAAAA{a42}%3D{a50}"}, // X
}

func shapesPattern() string {
	patterns := make([]string, len(shapes))
	for i, s := range shapes {
		patterns[i] = s.pattern
	}
	return `\b(?:` + strings.Join(patterns, "|") + `)`
}

var shapeText = scan.Alnum("_-.")

// shaped marks a match of a shape, unless it is a name in code, a hash, or a piece of longer base64.
func (x *search) shaped(m guard.Match) {
	start, end := x.around(m)
	key := x.s[start:end]
	if inBase64(scan.At(x.s, start-1)) || inBase64(scan.At(x.s, end)) && strings.HasPrefix(key, "EAA") {
		return
	}
	isName := isWords(key) || key[1] == '.' && isWords(strings.Map(withoutDigits, key[2:]))
	isHash := hex.Skip(key, 0) == len(key)
	isZeros := strings.HasPrefix(key, "EAA") && strings.Contains(key, "AAAAA")
	if !isName && !isHash && !isZeros && !isFiller(key) {
		x.markRun(start, end, restOfShape(key), "API key")
	}
}

func inBase64(c byte) bool { return c == '+' || c == '/' }

func restOfShape(key string) *scan.Set {
	if strings.Contains(key, ".acc") {
		return opaque
	}
	return shapeText
}
