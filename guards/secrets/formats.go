package secrets

import "github.com/guardrail/guardrail/guards/internal/scan"

var (
	alnum   = scan.Alnum("")
	word    = scan.Alnum("_-")
	dotted  = scan.Alnum("_-.")
	padded  = scan.Alnum("_-=")
	encoded = scan.Alnum("+/=")
	opaque  = scan.Alnum("_-.+/=~")
	path    = scan.Alnum("_-/+")
	upper   = scan.Of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")
	hex     = scan.Of("0123456789abcdef")
	anyHex  = scan.Of("0123456789abcdefABCDEF")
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
	// example is a key of the family. {a9} stands for nine letters and digits; {A9} has no small letters, {h9} is
	// hexadecimal, {d9} is decimal, and {w9} may have "_" and "-".
	example string
}

// The lengths are floors, because providers lengthen their keys without notice.
var table = []format{
	// Models
	{kind: "Anthropic key", marks: "sk-ant-", body: word, least: 24, example: "sk-ant-api03-{a93}AA"},
	{kind: "API key", marks: "sk-", body: word, least: 20, example: "sk-proj-{a74}"}, // OpenAI, DeepSeek, DashScope, Moonshot, OpenRouter and more
	{kind: "Hugging Face token", marks: "hf_ api_org_", body: alnum, least: 30, example: "hf_{a34}"},
	{kind: "API key", marks: "gsk_ xai- pplx- r8_ csk- sk_ pcsk_ lsv2_pt_ lsv2_sk_ tvly- nvapi- tgp_v1_ jina_ wandb_v1_", body: word, least: 28, example: "gsk_{a52}"},
	{kind: "API key", marks: "fw_ fc-", body: alnum, least: 22, example: "fw_{a22}"},
	{kind: "AWS key", marks: "ABSK bedrock-api-key-", body: encoded, least: 60, example: "ABSK{a110}=="},
	// Clouds
	{kind: "AWS key", marks: "AKIA ASIA ABIA ACCA", body: upper, least: 16, exact: true, example: "AKIA{A16}"},
	{kind: "Google key", marks: "AIza", body: word, least: 35, example: "AIza{a35}"},
	{kind: "Google key", marks: "GOCSPX-", body: word, least: 24, example: "GOCSPX-{a28}"},
	{kind: "Google token", marks: "ya29. AQ.Ab", body: dotted, least: 30, example: "ya29.{a100}"},
	{kind: "Google token", marks: "1//0", body: word, least: 40, example: "1//0{a40}"},
	{kind: "Azure key", marks: "JQQJ99", body: alnum, least: 20, lead: 52, example: "{a52}JQQJ99AL{a24}"},
	{kind: "Azure key", marks: "Q~", body: scan.Alnum("_-.~"), least: 30, lead: 4, example: "{a3}8Q~{a34}"},
	{kind: "Alibaba Cloud key", marks: "LTAI", body: alnum, least: 12, example: "LTAI5t{a18}"},
	{kind: "Tencent Cloud key", marks: "AKID", body: alnum, least: 32, example: "AKID{a32}"},
	{kind: "Volcengine key", marks: "AKLT AKTP", body: word, least: 20, example: "AKLT{a20}"},
	{kind: "Baidu Cloud key", marks: "bce-v3/ALTAK- ALTAK", body: path, least: 20, example: "bce-v3/ALTAK-{a21}/{h40}"},
	{kind: "JD Cloud key", marks: "JDC_", body: upper, least: 28, example: "JDC_{A28}"},
	{kind: "DigitalOcean token", marks: "dop_v1_ doo_v1_ dor_v1_", body: alnum, least: 40, example: "dop_v1_{h64}"},
	{kind: "Cloudflare token", marks: "cfut_ cfat_ cfk_", body: alnum, least: 40, example: "cfut_{a40}"},
	{kind: "Vault token", marks: "hvs. hvb. hvr.", body: word, least: 24, example: "hvs.{a90}"},
	{kind: "Terraform token", marks: ".atlasv1.", body: padded, least: 50, lead: 14, example: "{a14}.atlasv1.{a67}"},
	{kind: "Databricks token", marks: "dapi", body: hex, least: 32, example: "dapi{h32}"},
	{kind: "access token", marks: "sbp_ sb_secret_ vcp_ nfp_ HRKU- tskey- rnd_", body: word, least: 26, example: "sbp_{h40}"},
	{kind: "access token", marks: "dp.pt. dp.st. dp.sa. dp.ct. dp.scim. dp.audit.", body: dotted, least: 40, example: "dp.pt.{a43}"},
	{kind: "access token", marks: "fm2_ fm1a_ fm1r_ fo1_ ops_eyJ glc_ sntrys_", body: opaque, least: 32, example: "fo1_{a43}"},
	{kind: "AWS key", marks: "A3T", body: upper, least: 17, exact: true, example: "A3T{A17}"},
	{kind: "AWS key", marks: "da2-", body: alnum, least: 26, exact: true, example: "da2-{a26}"}, // AppSync
	{kind: "AWS key", marks: "amzn.mws.", body: word, least: 36, example: "amzn.mws.{h8}-{h4}-{h4}-{h4}-{h12}"},
	{kind: "Google key", marks: "ewogICJ0eXBlIjogInNlcnZpY2VfYWNjb3VudC eyJ0eXBlIjoic2VydmljZV9hY2NvdW50I", body: encoded, least: 40, example: "ewogICJ0eXBlIjogInNlcnZpY2VfYWNjb3VudC{a200}"}, // a service account's file in base64
	{kind: "Cloudflare token", marks: "v1.0-", body: word, least: 64, example: "v1.0-{h24}-{h146}"},
	{kind: "Yandex Cloud key", marks: "AQVN", body: word, least: 35, example: "AQVN{a36}"},
	{kind: "PlanetScale token", marks: "pscale_tkn_ pscale_pw_ pscale_oauth_", body: scan.Alnum("_-.="), least: 26, example: "pscale_pw_{a43}"},
	{kind: "OpenShift token", marks: "sha256~", body: word, least: 43, example: "sha256~{a43}"},
	{kind: "Scalingo token", marks: "tk-us-", body: word, least: 48, example: "tk-us-{a48}"},
	{kind: "Salesforce token", marks: "!AQ !AR", body: dotted, least: 64, lead: 15, example: "00D{a12}!AQ{a94}"},
	{kind: "webhook", marks: "thingsboard.cloud/api/v1/", body: alnum, least: 20, example: "thingsboard.cloud/api/v1/«{a20}»"},
	{kind: "ClickHouse key", marks: "4b1d", body: alnum, least: 38, exact: true, example: "4b1d{a38}"},
	{kind: "Authress key", marks: ".acc_ .acc-", body: opaque, least: 41, lead: 12, example: "sc_{a4}.{a4}.acc_{a12}.{a64}"},
	// Code and packages
	{kind: "GitHub token", marks: "ghp_ gho_ ghu_ ghr_", body: alnum, least: 30, example: "ghp_{a36}"},
	{kind: "GitHub token", marks: "ghs_", body: dotted, least: 30, example: "ghs_{a36}"},
	{kind: "GitHub token", marks: "github_pat_", body: word, least: 30, example: "github_pat_{a22}_{a59}"},
	{kind: "GitLab token", marks: "glpat- gldt- glrt- glptt- glcbt- gloas- glsoat- glft- glimt- glagent- glffct- glwt- GR1348941", body: dotted, least: 20, example: "glpat-{a20}"},
	{kind: "Atlassian token", marks: "ATATT ATCTT ATBB", body: padded, least: 28, example: "ATATT{a180}"},
	{kind: "npm token", marks: "npm_", body: alnum, least: 36, example: "npm_{a36}"},
	{kind: "PyPI token", marks: "pypi-Ag", body: word, least: 40, example: "pypi-AgEI{a70}"},
	{kind: "registry token", marks: "rubygems_ dckr_pat_ dckr_oat_", body: word, least: 26, example: "rubygems_{h48}"},
	{kind: "registry token", marks: "oy2", body: alnum, least: 43, exact: true, example: "oy2{a43}"},
	{kind: "registry token", marks: "AKCp cmVmd", body: alnum, least: 50, example: "AKCp{a69}"},
	{kind: "access token", marks: "CCIPAT_ bkua_ sqp_ squ_ sqa_ sntryu_ glsa_ PMAK- lin_api_ figd_ phx_ pul-", body: word, least: 36, example: "CCIPAT_{a22}_{h40}"},
	{kind: "access token", marks: "NRAK-", body: upper, least: 27, example: "NRAK-{A27}"},
	{kind: "registry token", marks: "CLOJARS_", body: alnum, least: 60, example: "CLOJARS_{h60}"},
	{kind: "Sourcegraph token", marks: "sgp_", body: word, least: 40, example: "sgp_{h16}_{h40}"},
	{kind: "Octopus Deploy key", marks: "API-", body: upper, least: 26, example: "API-{A26}"},
	{kind: "TeamCity token", marks: "eyJ0eXAiOiAiVENWMiJ9.", body: dotted, least: 40, example: "eyJ0eXAiOiAiVENWMiJ9.{a36}.{a48}"},
	{kind: "API key", marks: "pnu_ pnb_ ico- odt_ rdme_", body: alnum, least: 32, example: "pnu_{a36}"},                 // Prefect, Infracost, Dependency-Track, ReadMe
	{kind: "access token", marks: "sm_aat_ sm_pat_ sm_sat_", body: alnum, least: 16, example: "sm_pat_{a16}"},           // SettleMint
	{kind: "client secret", marks: "p8e- s-s4t2ud- s-s4t2af- dnkey- tfp_", body: word, least: 32, example: "p8e-{a32}"}, // Adobe, 42, Defined Networking, Typeform
	{kind: "Frame.io token", marks: "fio-u-", body: padded, least: 64, example: "fio-u-{a64}"},
	{kind: "JWT", marks: "ZXlK", body: opaque, least: 40, example: "ZXlKaGJHY2lP{a120}"}, // encoded again
	// Monitoring and data
	{kind: "New Relic key", marks: "NRAA- NRII- NRIQ- NRRA- px-api- px-dep-", body: word, least: 27, example: "NRII-{a32}"},
	{kind: "Dynatrace token", marks: "dt0c01. dt0s01. dt0s02. dt0s16.", body: dotted, least: 64, example: "dt0c01.{A24}.{A64}"},
	{kind: "Grafana key", marks: "eyJrIjoi", body: encoded, least: 60, example: "eyJrIjoi{a90}"},
	{kind: "StackHawk key", marks: "hawk.", body: dotted, least: 41, example: "hawk.{a20}.{a20}"},
	{kind: "Mapbox token", marks: "sk.eyJ tk.eyJ", body: dotted, least: 40, example: "sk.eyJ{a60}.{a22}"},
	{kind: "API key", marks: "aio_ waka_ napi_ xau_", body: word, least: 28, example: "aio_{a28}"}, // Adafruit, WakaTime, Neon, Xata
	{kind: "HubSpot token", marks: "pat-na1- pat-na2- pat-eu1-", body: word, least: 36, example: "pat-na1-{h8}-{h4}-{h4}-{h4}-{h12}"},
	// Payments
	{kind: "Stripe key", marks: "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_ sk_org_", body: alnum, least: 16, example: "sk_live_{a24}"},
	{kind: "webhook secret", marks: "whsec_", body: encoded, least: 24, example: "whsec_{a32}"},
	{kind: "Square token", marks: "sq0atp- sq0csp-", body: word, least: 22, example: "sq0atp-{a22}"},
	{kind: "Shopify token", marks: "shpat_ shpss_ shpca_ shppa_", body: alnum, least: 32, example: "shpat_{h32}"},
	{kind: "Braintree token", marks: "access_token$production$", body: scan.Alnum("$"), least: 49, example: "access_token$production${a16}${h32}"},
	{kind: "Flutterwave key", marks: "FLWSECK_TEST- FLWSECK-", body: word, least: 12, example: "FLWSECK-{h32}-X"},
	{kind: "EasyPost key", marks: "EZAK EZTK", body: alnum, least: 54, example: "EZAK{a54}"},
	{kind: "API key", marks: "duffel_test_ duffel_live_ shippo_test_ shippo_live_", body: padded, least: 40, example: "shippo_live_{h40}"},
	// Chat and mail
	{kind: "Slack token", marks: "xoxb- xoxp- xoxa- xoxr- xoxs- xoxc- xoxe- xoxe.xoxb- xoxe.xoxp- xapp-", body: word, least: 20, example: "xoxb-{d12}-{d13}-{a24}"},
	{kind: "webhook", marks: "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/ " +
		"discord.com/api/webhooks/ discordapp.com/api/webhooks/ open-apis/bot/v2/hook/ webhook/send?key=", body: path, least: 32, example: "hooks.slack.com/services/«T{A8}/B{A10}/{a24}»"},
	{kind: "webhook", marks: ".office.com/webhook/ .office.com/webhookb2/", body: scan.Alnum("_-/@%"), least: 64, example: "acme.webhook.office.com/webhookb2/«{h36}@{h36}/IncomingWebhook/{h32}»"}, // Teams
	{kind: "Telegram token", marks: ":AA", body: word, least: 32, lead: 8, example: "{d10}:AA{a33}"},
	{kind: "Mailgun key", marks: "key-", body: hex, least: 32, exact: true, example: "key-{h32}"},
	{kind: "Twilio key", marks: "SK", body: anyHex, least: 32, exact: true, example: "SK{h32}"},
	{kind: "Resend key", marks: "re_", body: word, least: 32, example: "re_{a32}"},
	{kind: "SendGrid key", marks: "SG.", body: scan.Alnum("_-.="), least: 60, example: "SG.{a22}.{a43}"},
	{kind: "API key", marks: "xkeysib- ntn_ secret_", body: word, least: 43, example: "xkeysib-{h64}-{a16}"},
	{kind: "private key", marks: "AGE-SECRET-KEY-1", body: upper, least: 50, example: "AGE-SECRET-KEY-1{A58}"},
}
