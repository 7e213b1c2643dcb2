package secrets

import (
	"encoding/base64"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

var (
	alnum   = scan.Alnum("")
	word    = scan.Alnum("_-")
	dotted  = scan.Alnum("_-.")
	padded  = scan.Alnum("_-=")
	encoded = scan.Alnum("+/=")
	opaque  = scan.Alnum("_-.+/=~")
	path    = scan.Alnum("_-/")
	upper   = scan.Of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	hex     = scan.Of("0123456789abcdef")
)

// A format is a family of keys that a fixed text gives away.
type format struct {
	kind string
	// marks holds the fixed texts, with spaces between them.
	marks string
	// After the mark come at least least characters of body. If exact, no letter or digit follows those.
	body  *scan.Set
	least int
	exact bool
	// lead is how many characters of the key, at least, come before the mark. Most marks are prefixes.
	lead int
}

// The lengths are floors, because providers lengthen their keys without notice.
var table = []format{
	// Models
	{kind: "Anthropic key", marks: "sk-ant-", body: word, least: 24},
	{kind: "API key", marks: "sk-", body: word, least: 20}, // OpenAI, DeepSeek, DashScope, Moonshot, OpenRouter and more
	{kind: "Hugging Face token", marks: "hf_ api_org_", body: alnum, least: 30},
	{kind: "API key", marks: "gsk_ xai- pplx- r8_ csk- sk_ pcsk_ lsv2_pt_ lsv2_sk_ tvly- nvapi- tgp_v1_ jina_ wandb_v1_", body: word, least: 28},
	{kind: "API key", marks: "fw_ fc-", body: alnum, least: 22},
	{kind: "AWS key", marks: "ABSK bedrock-api-key-", body: encoded, least: 60},
	// Clouds
	{kind: "AWS key", marks: "AKIA ASIA ABIA ACCA", body: upper, least: 16, exact: true},
	{kind: "Google key", marks: "AIza", body: word, least: 35},
	{kind: "Google key", marks: "GOCSPX-", body: word, least: 24},
	{kind: "Google token", marks: "ya29. AQ.Ab", body: dotted, least: 30},
	{kind: "Google token", marks: "1//0", body: word, least: 40},
	{kind: "Azure key", marks: "JQQJ99", body: alnum, least: 20, lead: 52},
	{kind: "Azure key", marks: "7Q~ 8Q~", body: scan.Alnum("_-.~"), least: 30, lead: 3},
	{kind: "Alibaba Cloud key", marks: "LTAI", body: alnum, least: 12},
	{kind: "Tencent Cloud key", marks: "AKID", body: alnum, least: 32},
	{kind: "Volcengine key", marks: "AKLT AKTP", body: word, least: 20},
	{kind: "Baidu Cloud key", marks: "bce-v3/ALTAK- ALTAK", body: path, least: 20},
	{kind: "JD Cloud key", marks: "JDC_", body: upper, least: 28},
	{kind: "DigitalOcean token", marks: "dop_v1_ doo_v1_ dor_v1_", body: alnum, least: 40},
	{kind: "Cloudflare token", marks: "cfut_ cfat_ cfk_", body: alnum, least: 40},
	{kind: "Vault token", marks: "hvs. hvb. hvr.", body: word, least: 24},
	{kind: "Terraform token", marks: ".atlasv1.", body: padded, least: 50, lead: 14},
	{kind: "Databricks token", marks: "dapi", body: hex, least: 32},
	{kind: "access token", marks: "sbp_ sb_secret_ vcp_ nfp_ HRKU- tskey- pscale_tkn_ pscale_pw_ pscale_oauth_ rnd_", body: word, least: 26},
	{kind: "access token", marks: "dp.pt. dp.st. dp.sa. dp.ct.", body: dotted, least: 40},
	{kind: "access token", marks: "fm2_ ops_eyJ glc_ sntrys_", body: opaque, least: 40},
	// Code and packages
	{kind: "GitHub token", marks: "ghp_ gho_ ghu_ ghr_", body: alnum, least: 30},
	{kind: "GitHub token", marks: "ghs_", body: dotted, least: 30},
	{kind: "GitHub token", marks: "github_pat_", body: word, least: 30},
	{kind: "GitLab token", marks: "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glft- glimt- glagent-", body: dotted, least: 20},
	{kind: "Atlassian token", marks: "ATATT ATCTT ATBB", body: padded, least: 28},
	{kind: "npm token", marks: "npm_", body: alnum, least: 36},
	{kind: "PyPI token", marks: "pypi-Ag", body: word, least: 40},
	{kind: "registry token", marks: "rubygems_ dckr_pat_ dckr_oat_", body: word, least: 26},
	{kind: "registry token", marks: "oy2", body: alnum, least: 43, exact: true},
	{kind: "registry token", marks: "AKCp cmVmdGtu", body: alnum, least: 50},
	{kind: "access token", marks: "CCIPAT_ bkua_ sqp_ squ_ sqa_ sntryu_ glsa_ PMAK- lin_api_ figd_ phx_ pul-", body: word, least: 36},
	{kind: "access token", marks: "NRAK-", body: upper, least: 27},
	// Payments
	{kind: "Stripe key", marks: "sk_live_ sk_test_ rk_live_ rk_test_ sk_org_", body: alnum, least: 16},
	{kind: "webhook secret", marks: "whsec_", body: encoded, least: 24},
	{kind: "Square token", marks: "sq0atp- sq0csp-", body: word, least: 22},
	{kind: "Shopify token", marks: "shpat_ shpss_ shpca_ shppa_", body: alnum, least: 32},
	// Chat and mail
	{kind: "Slack token", marks: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xapp-", body: word, least: 20},
	{kind: "webhook", marks: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ " +
		"discord.com/api/webhooks/ discordapp.com/api/webhooks/ open-apis/bot/v2/hook/ webhook/send?key=", body: path, least: 32},
	{kind: "Telegram token", marks: ":AA", body: word, least: 32, lead: 8},
	{kind: "Mailgun key", marks: "key-", body: hex, least: 32, exact: true},
	{kind: "Twilio key", marks: "SK", body: hex, least: 32, exact: true},
	{kind: "Resend key", marks: "re_", body: word, least: 32},
	{kind: "SendGrid key", marks: "SG.", body: dotted, least: 60},
	{kind: "API key", marks: "xkeysib- ntn_ secret_", body: word, least: 43},
	{kind: "private key", marks: "AGE-SECRET-KEY-1", body: upper, least: 50},
}

// unmarked matches in the keys that have no fixed text: Discord's and Zhipu's.
const unmarked = `\.[\w-]{6}\.[\w-]{27}|[0-9a-f]{8}\.[A-Za-z0-9]{16}`

type mark struct {
	text string
	*format
}

// formats holds the marks by their first byte.
type formats [128][]mark

func newFormats() *formats {
	all := new(formats)
	for i := range table {
		for text := range strings.SplitSeq(table[i].marks, " ") {
			all[text[0]] = append(all[text[0]], mark{text, &table[i]})
		}
	}
	return all
}

func (all *formats) pattern() string {
	var b strings.Builder
	b.WriteString(`(?:eyJ`)
	for _, marks := range all {
		for _, m := range marks {
			b.WriteString(`|\Q` + m.text + `\E`)
		}
	}
	return b.String() + `)[\w.+/~-]{12}|` + unmarked
}

// within tries each place in a match, since a mark that leads nowhere may cover one that does.
func (all *formats) within(x *search, m guard.Match) {
	i, end := x.around(m)
	for ; i < end; i++ {
		if c := x.s[i]; c < 0x80 && (all.keyAt(x, i) || c == 'e' && x.jwtAt(i) || c == '.' && x.unmarkedAt(i)) {
			i = max(i, x.Folded(x.done)-1)
		}
	}
}

func (all *formats) keyAt(x *search, i int) bool {
	s, found := x.s, mark{}
	startsWord := scan.StartsWord(s, i)
	for _, m := range all[s[i]] {
		if (startsWord || m.lead > 0) && len(m.text) > len(found.text) && strings.HasPrefix(s[i:], m.text) {
			found = m
		}
	}
	if found.format == nil {
		return false
	}
	start, from := i, i+len(found.text)
	body := x.run(from, found.body)
	if len(body) < found.least || found.exact && (len(body) > found.least || scan.IsAlnum(scan.At(s, from+len(body)))) {
		return false
	}
	if found.body != upper && isWords(body) || isFiller(body) {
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
	return true
}

var digits = scan.Of("0123456789")

func (x *search) jwtAt(i int) bool {
	if !strings.HasPrefix(x.s[i:], "eyJ") || !scan.StartsWord(x.s, i) {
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
