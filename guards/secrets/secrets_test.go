package secrets

import (
	"encoding/base64"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

var hole = regexp.MustCompile(`\{[aAhdw]\d+\}`)

// fill builds key-shaped strings, so that the source holds none. {a9} is nine letters and digits, {A9} has
// capitals only, {h9} is hexadecimal and {d9} decimal. PK stands for the words of a private key's first line.
func fill(random *rand.Rand, templates ...string) (filled []string) {
	const chars = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
	alphabets := map[byte]string{'a': chars, 'w': chars, 'A': chars[:36], 'h': "0123456789abcdef", 'd': chars[1:10]}
	for _, template := range templates {
		filled = append(filled, hole.ReplaceAllStringFunc(strings.ReplaceAll(template, " PK", " PRIVATE"+" KEY"), func(m string) string {
			n, _ := strconv.Atoi(m[2 : len(m)-1])
			out := make([]byte, n)
			for i := range out {
				out[i] = alphabets[m[1]][random.IntN(len(alphabets[m[1]]))]
			}
			return string(out)
		}))
	}
	return filled
}

func b64(s string) string { return base64.RawURLEncoding.EncodeToString([]byte(s)) }

var keys = []string{
	"sk-proj-{a50}_{a20}-{a30}", "sk-{a48}", "sk-{h32}", "sk-ant-api03-{a93}AA", "sk-or-v1-{h64}", "hf_{a34}", "gsk_{a52}", "xai-{a80}",
	"r8_{a37}", "{h32}.{a16}", "AKIA{A16}", "ABSK{a110}==", "AIza{a35}", "ya29.{a100}", "GOCSPX-{a28}", "{a52}JQQJ99AL{a12}AAAAACOG{a4}",
	"{a3}8Q~{a34}", "LTAI5t{a18}", "AKID{a32}", "AKLT{a43}", "bce-v3/ALTAK-{a21}/{h40}", "dop_v1_{h64}", "dapi{h32}", "hvs.{a90}",
	"ghp_{a36}", "github_pat_{a22}_{a59}", "glpat-{a20}", "glpat-{a40}.01.{h9}", "npm_{a36}", "pypi-AgEI{a70}", "dckr_pat_{a27}",
	"sk_live_{a24}", "whsec_{a32}", "shpat_{h32}", "xoxb-{d12}-{d13}-{a24}", "{d10}:AA{a33}", "M{a25}.{a6}.{a38}", "SG.{a22}.{a43}",
	b64(`{"alg":"HS256"}`) + "." + b64(`{"sub":"1"}`) + ".{a43}",
	b64(`{"typ":"JWT","alg":"RS256","kid":"`+strings.Repeat("k1", 60)+`"}`) + ".eyJ{a200}.{a86}",
}

var introduced = []string{
	"postgres://app:«{a18}»@db.example.org/main", "redis://:«p@ss-w0rd!»@cache:6379", "https://x-access-token:«{a120}»@example.org/a.git",
	"Authorization: Bearer «{a32}»", `-H "authorization: bearer «{h40}»"`, "Authorization: Basic «" + b64("kim:hunter2x") + "»",
	`password = "«hunter2»"`, "DB_PASSWORD=«sunshine»\nDB_HOST=x", "password: «Tr0ub4dor&3»", `send {"password": "«c0rrect\"horse»"}`, `{"password": "«c0rrect"horse»"}`,
	`{\"password\":\"«hunter22»\"}`, "Server=db;Pwd=«S3cr3t!x»;Uid=app", "?user=kim&password=«hunter22»&x=1", "my password is «Hunter2!x».",
	"密码是«Abc@12345»，请保密", "数据库密码：«Qw3rty!9»。", `passphrase = "«correct horse battery staple»"`, `password: str = "«hunter22»"`,
	"aws_secret_access_key = «{a20}/{a19}»", `apiKey: '«{h32}»',`, `config["client_secret"] = "«{a32}»"`, "x-api-key: «{a40}»",
	"MAPS_KEY=«{h32}»", "AccountKey=«{a86}==»;", "mysql --password «Hunter2!x» db", "IDENTIFIED BY '«Hunter2!x»';", "<password>«Hunter2!x»</password>",
	`SECRET_KEY = "«django-insecure-{a8}#^{a9}(&{a20}»"`, "JWT_SECRET=«q7Zx3Rk9Lm2P»", `client_secret: "«Sup3r$ecret!»"`,
	"curl -u admin:«Hunter2!x» https://example.org", "我的 API key 是 «{a32}»", "密码 «Hunter2!x»", "the password for the db is «Hunter2!x»",
	"define('DB_PASSWORD', '«Hunter2!x»');", "mongodb://u:«{a9}/{a9}»@db.example.org/a", "SECRET_KEY_BASE=«{h64}»", "API_KEY_PROD=«{h32}»",
	`if password == "«hunter22»":`, `password "«hunter22»"`, "\"password\":\n  \"«hunter22»\"",
	"password=x token=«{a30}»", "https://hooks.slack.com/services/«T{A8}/B{A10}/{a24}»", "sk-sk «sk-{a48}»", "task-list/«sk-{a48}»",
	"«ghp_{a36}» «ghp_{a36}»", `"a\n«ghp_{a36}»\n"`, "**Password:** «Hunter2!x»", "token is «{a200}»",
	"账号：admin，密码«Zx9kq2024»", "密码改成«Zx9kq2024»", "password is: «Tr0ub4dor&3»", "Password for prod: «Tr0ub4dor&3»",
	"The password for the admin account is «Tr0ub4dor&3»", "I changed my password to «Tr0ub4dor&3»", "user bob and password «Tr0ub4dor&3»",
	"- name: DB_PASSWORD\n  value: «Tr0ub4dor&3»", `set {"name":"DB_PASSWORD","value":"«Tr0ub4dor&3»"}`, "ENV DB_PASSWORD «Tr0ub4dor3x»",
	"mysql -u root -p«S3cr3tPw9» db", "DB_PASSWORD=«Xk29fj3,kLq99»", "DB_PASSWORD=«Xk29fj3;kLq99»\nA=1", "PWD=«S3cr3t!x»;UID=app",
	`passphrase = "«` + strings.Repeat("Xk29 fj3 kLq ", 8) + `end»"`,
	"«-----BEGIN RSA PK-----\n{a64}\n{a64}\nabcd==\n-----END RSA PK-----»\nThanks", "«-----BEGIN PK-----\n{a64}\n{a63}»",
	"«-----BEGIN PK-----\r\n{a64}\r\nQx7»", "«-----BEGIN PK-----\n{a64}»\n\nWhy does this fail?",
	`key = "«-----BEGIN PK-----\n{a64}\n{a30}\n-----END PK-----»\n"`, "«-----BEGIN EC PK----- {a64} {a9} -----END EC PK-----» ok",
	"  «-----BEGIN OPENSSH PK-----\n    {a70}\n    ...\n    {a70}\n    -----END OPENSSH PK-----»",
	"«-----BEGIN RSA PK-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: AES-128-CBC,{A32}\n\n{a64}\n-----END RSA PK-----»",
	"«-----BEGIN PGP PK BLOCK-----\nVersion: 2\n\n{a64}\n{a8}\n={a4}\n-----END PGP PK BLOCK-----»",
	"\"«-----BEGIN PK-----\\n\" +\n  \"{a64}\\n\" +\n  \"-----END PK-----»\"",
}

var ordinary = []string{
	`{"hint":"needs auth.","retry_after_ms":"250"}`, "api_key = os.environ['OPENAI_API_KEY']  # or YOUR_API_KEY_HERE",
	"fixed in commit {h40}, sha256:{h64}, id {h8}-{h4}-{h4}-{h4}-{h12}", "sk-xxxxxxxxxxxxxxxxxxxxxxxx, sk-your-api-key-goes-right-here, ghp_" + strings.Repeat("0", 36),
	"AKIAIOSFODNN7" + "EXAMPLE", "risk-{a30}, sk-learn-compatible-estimators, hf_hubDownloadWithRetriesAndBackoffPolicy",
	`password = input("Password: ")`, "password = request.form['password']", "password: string;", "self.password = password", "password=db_password,",
	`password = "your_password"`, `password: "${DB_PASSWORD}"`, "PASSWORD=<password>", "password: ********", `"password": "password123"`,
	`password: "Password must be 8 characters"`, "the password is incorrect", "密码是必填项", "password = cfg.db2.password", "password: [SECRET]",
	`password = "$2b$12${a53}"`, "postgres://user:password@localhost:5432/db", "http://localhost:8080/a@b", "Bearer YOUR_ACCESS_TOKEN_GOES_HERE",
	"token = tokenizer.convert_tokens_to_ids", "next_page_token: {a40}", "key: {h32}", "public_key = {a44}", "token: 0x{h40}",
	"if password == hashed2x:", "password = password1", "secret: my-app-tls-secret-v2", "docker run -u 1000:100000 img", "密码 must match",
	"The password is SHA-256 hashed", "the password is base64-encoded", "password is 12-character minimum", "密码是SHA256加密的", "密码为AES-256加密存储",
	"send the password to server01", "a password Base64Encoder", "gcc -pthread -pedantic", "mysql --help\nssh -p222222 host", "密码8到16位",
	"- name: DB_PASSWORD\n  valueFrom:\n    secretKeyRef:", "- name: CACHE_KEY\n  value: products",
	`["DB_PASSWORD", "DB_HOST"]`, `("API_KEY", "base_url")`, `the password "field" is empty`,
	"A key starts with -----BEGIN PK----- and goes on.", "-----BEGIN PK-----\n...\n-----END PK-----", "-----BEGIN PUBLIC KEY-----\n{a64}",
	b64(`{"name":"` + strings.Repeat("kim lee ", 20) + `"}`), "PWD=/home/kim/project2", "secret_key_base_for_the_production_environment_v2_final",
}

func allExamples() []string {
	random := rand.New(rand.NewPCG(3, 4))
	all := fill(random, slices.Concat(introduced, inSettings, inCommands, onTheWeb, privateKeys, ordinary, ordinaryCode)...)
	for _, key := range fill(random, keys...) {
		all = append(all, "key «"+key+"».", "令牌«"+key+"»请保密")
	}
	return all
}

func TestSecretsAreMarkedExactlyAndTheirLookalikesPass(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, ""), "SECRET", allExamples()...)
}

func TestARandomKeyIsNotTakenForWords(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for range 100 {
		for _, key := range fill(random, keys...) {
			scantest.Check(t, g, "SECRET", "«"+key+"»")
		}
	}
}

func TestEveryMarkInTheTableIsFound(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for _, f := range table {
		alphabet := "a"
		switch f.body {
		case upper:
			alphabet = "A"
		case hex, anyHex:
			alphabet = "h"
		}
		for mark := range strings.SplitSeq(f.marks, " ") {
			key := fill(random, "{d"+strconv.Itoa(f.lead)+"}"+mark+"{"+alphabet+strconv.Itoa(f.least)+"}")[0]
			if got := g.Output(key); !strings.HasPrefix(got.Reason, f.kind+" in the output") {
				t.Errorf("%s: reason %q, want %s", mark, got.Reason, f.kind)
			}
		}
	}
}

func TestTheExampleOfEachRowIsMarked(t *testing.T) {
	var examples []string
	for _, f := range table {
		examples = append(examples, f.example)
	}
	for _, s := range shapes {
		examples = append(examples, s.example)
	}
	for _, flag := range shortFlags {
		examples = append(examples, flag.example)
	}
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for _, example := range fill(random, examples...) {
		if !strings.Contains(example, "«") {
			example = "«" + example + "»"
		}
		scantest.Check(t, g, "SECRET", "I ran "+example+" today.")
	}
}

func TestColourCodesChangeNothing(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	codes := []string{"\x1b[0m", "\x1b[01;31m\x1b[K", "\x1b[38;2;255;128;0m", "\x1b(B"}
	for _, example := range allExamples() {
		var coloured strings.Builder
		for _, r := range example {
			atEdge := r == '»' || strings.HasSuffix(coloured.String(), "«")
			if !atEdge && random.IntN(3) == 0 {
				coloured.WriteString(codes[random.IntN(len(codes))])
			}
			coloured.WriteRune(r)
		}
		scantest.Check(t, g, "SECRET", coloured.String())
	}
}

func TestDisguisesChangeNothing(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for _, example := range allExamples() {
		scantest.Check(t, g, "SECRET", scantest.Disguise(random, example))
	}
}

func TestAKeyInJSONIntroducesItsValue(t *testing.T) {
	got := guardtest.Configure(t, Setup, "").Output(map[string]any{"password": "sun(shine)", "token": "", "user": "kim2024x"})
	if want := "password\t«sun(shine)»\n"; len(got.Spans) != 1 || !strings.Contains(scantest.Bracketed(got), want) {
		t.Errorf("got %q", scantest.Bracketed(got))
	}
}

func TestMarksDependOnNothingBeyondTheReach(t *testing.T) {
	scantest.CheckReach(t, guardtest.Configure(t, Setup, ""), reach, 200, allExamples())
}

func TestDamagedTextIsStillJudged(t *testing.T) {
	scantest.CheckDamaged(t, guardtest.Configure(t, Setup, ""), 5000, allExamples())
}
