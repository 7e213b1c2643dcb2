package secrets

import (
	"encoding/base64"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

var inSettings = []string{
	"<apiKey>«{a32}»</apiKey>", "<clientSecret>«{a32}»</clientSecret>", "<accessToken>«{a40}»</accessToken>",
	"<db.password>«{a16}»</db.password>", "<ns:Password>\n  «plumtree»\n</ns:Password>", "<password><![CDATA[«Tr7&kq92x»]]></password>",
	`<add key="ApiKey" value="«{a32}»" />`, `<add key="SmtpPassword" value="«{a18}»" />`, `<property name="password" value="«{a14}»"/>`,
	"<key>Password</key>\n\t<string>«{a14}»</string>", "<name>fs.s3a.secret.key</name><value>«{a40}»</value>",
	"variable \"api_token\" {\n  default = \"«{a32}»\"\n}", "variable \"db_password\" {\n  type    = string\n  default = \"«{a12}»\"\n}",
	"DB_PASSWORD=«Tr7(kq)92x»", "password: «Tr7[kq]92x»", "my password is «Tr7(kq)92x»", "DB_PASSWORD=«Tr7x9(k2Q)»", "password: «Tr7{k2Qx9»",
	"Server=db;Uid=sa;Pwd={«Tr7;kq92!x»};", "Data Source=db;User ID=svc;Password=«plumtreegate»;", "PWD={«{a12}»};UID=sa",
	`"Server=db;Uid=sa;Password=«plumtreegate»"`, "postgres://app:«Xk3@v9#Lq2/z»@db.example.org/main", "https://kim:«{a12}»@example.org/@scope/a",
	"root:«{a14}»@tcp(127.0.0.1:3306)/app?parseTime=true", "jdbc:oracle:thin:scott/«{a14}»@db:1521/x",
	`conn.setPassword("«{a14}»");`, `client.set_api_key("«{a32}»")`, `builder.apiKey("«{a32}»")`, `props.put("password", "«Tr0ub4dor&3»");`, `auth=("kim", "«{a14}»")`,
	`new NetworkCredential("kim@example.org", "«plumtreegate»")`, "password: |\n  «{a14}»", "token: >-\n    «{a32}»", "APP_KEY=base64:«{a43}=»",
	"client-key-data: «LS0tLS1CRUdJTiBSU0Eg{a80}»", "${DB_PASSWORD:-«Tr0ub4dor3x»}", "ADO_PAT=«{a52}»", "profile_token: «{a32}»",
	"machine example.org login kim password «{h40}»", "requirepass «{a16}»", "DB_PASSWORD=«plumtreegate»  # rotate", "«AKIA{A16}»,«{a20}/{a19}»",
}

var inCommands = []string{
	"sshpass -p «{a14}» ssh host", "docker login -u kim -p «{a14}»", "redis-cli -a «{a14}» ping", "sqlcmd -S db -U sa -P «{a14}»",
	"mysql -u root \\\n  -p'«Tr7(kq92x»'", "deploy --db-password «Hunter2!x»", "keytool -storepass «Hunter2!x»",
	"cli --client-secret «{a32}»", "Connect-Db -User kim -Password «Hunter2!x»", `\u001b[32m«ghp_{a36}»\u001b[0m`,
	"Register the runner with «GR1348941{a20}» today.", "I pasted «fo1_{a43}» there.",
}

var onTheWeb = []string{
	"Authorization=Bearer%20«{a40}»", "Authorization: SSWS «00{a40}»", "Authorization: «{a40}»", "next=%2Fa%3Ftoken%3D«{a32}»%26b%3D1",
	"%7B%22password%22%3A%22«Tr7%21kq92x»%22%7D", "db=postgres%3A%2F%2Fapp%3A«{a12}»%40db%2Fmain", "q=a%0A«ghp_{a36}»",
	"Cookie: sessionid=«{a32}»; theme=dark", "Set-Cookie: JSESSIONID=«{a32}»; HttpOnly", "Cookie: connect.sid=«s%3A{a32}.{a40}»",
	"Cookie: PHPSESSID=«{a26}»", `curl -b "sid=«{a32}»" https://example.org`, "/cart;jsessionid=«{A32}»?a=1",
}

func standard(s string) string { return base64.StdEncoding.EncodeToString([]byte(s)) }

var privateKeys = []string{
	"     1\t«-----BEGIN RSA PK-----\n     2\tMII{a61}\n     3\t{a64}\n     4\t{a30}==\n     5\t-----END RSA PK-----»\n     6\tmore",
	"1:«-----BEGIN RSA PK-----\n2:MII{a61}\n3:{a64}\n4:{a30}==\n5:-----END RSA PK-----»",
	"-«-----BEGIN RSA PK-----\n-MII{a61}\n-{a64}\n-{a30}==\n------END RSA PK-----»",
	"web-1 | «-----BEGIN RSA PK-----\nweb-1 | MII{a61}\nweb-1 | {a64}\nweb-1 | Qx7=»\nweb-1 | listening",
	"client-key-data: «" + standard("-----BEGIN RSA PRIVATE" + " KEY-----\nab")[:44] + "{a200}»\nname: dev",
	"The file holds «" + standard("-----BEGIN PRIVATE"+" KEY-----\nab") + "{a36}\n{a76}\n{a30}==»",
	"«" + standard("\x30\x82\x04\xa4\x02\x01\x00\x02\x82") + "{a52}\n{a64}\n{a24}»\n\nThanks",
}

var ordinaryCode = []string{
	`"password": "Passwort"`, `"token": "Authentifizierungstoken"`, "'password' => 'required|min:8|confirmed',",
	`"@inquirer/password": "^4.0.15"`, `"generate-password": "^1.7.1",`, "password: 'input[name=password]'", "password: '#password'",
	`RESET_PASSWORD = "auth/RESET_PASSWORD"`, "forgotPassword: 'auth/forgot-password'", "password: base64Password,",
	"DB_PASSWORD=op://vault/db/password", "password: file:/run/secrets/db", "password: arn:aws:secretsmanager:us-east-1:111122223333:secret:db",
	"Culture=neutral, PublicKeyToken={h16}", `<assemblyIdentity name="Acme.Core" publicKeyToken="{h16}" />`,
	"- CACHE_PASSWORD=${CACHE_PASSWORD:?required}", `out.append("user=").append(user).append(" password=").append(secret);`,
	"PASS: 12.50391 rounds to 12.5", "PASS: localhost:9000 is parsed",
	`{"doc_token":"doxcn{a22}"}`, `{"folder_token":"fldcn{a22}"}`, `{"file_token":"{a27}"}`, "/v1/users?$skiptoken={a40}",
	`{"nextForwardToken":"f/{a56}"}`, `{"resumptionToken":"{a40}"}`, `{"startingToken":"{a40}"}`, `{"idempotencyToken":"{h8}-{h4}-{h4}-{h4}-{h12}"}`,
	"session_id={h32}", "List<Token>{a20}", "user:<password>@db1.example.org", `getpass("Password2:")`, `t.Run("password", "rejects_empty")`,
	"password = b64decode(raw)", "password = args[1]", "password: map[string]int32", `f"Server={host};Pwd={db_pass2};"`,
	"mkdir -p build2/out", "docker run --name mongo -p 27017:27017 mongo", "mysql -u root -p shop2024", "docker login --password-stdin",
	"client-certificate-data: " + standard("-----BEGIN CERTIFICATE-----\nab") + "{a200}", "s.ParseCertificateRequest2",
	"PrivateKey: testRSA2048PrivateKey,", "opts.Password = e2eTopology.Password", "SERVER_AUTH = '1.3.6.1.5.5.7.3.1'",
	"the node identified by `nodeId`", "username:password:uid:gid:home", "Authorization: AWS4-HMAC-SHA256 Credential=", strings.Repeat("ATATTGCGTC", 6),
}

func TestAPrivateKeyIsMaskedWhateverItsLinesCarry(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for _, frame := range []string{
		"   12\t@", "12→@", "+@", "-@", "> @", "// @", "deploy/tls/server.key-12-@", "2026-01-02T03:04:05.678Z web-1 | @",
		`{"log":"@\n","stream":"stdout"}`, `key += "@\n";`, `echo "@" >> key.pem`, "<span>@</span><br>",
		"2026-01-02 03:04:05,678 INFO [main] org.example.billing.KeyLoader (KeyLoader.java:88) - @",
	} {
		for range 20 {
			lines := fill(random, "-----BEGIN RSA PK-----", "{a64}", "{a64}", "{a64}", "{a10}==", "-----END RSA PK-----")
			var text strings.Builder
			for _, line := range lines {
				text.WriteString(strings.Replace(frame, "@", line, 1) + "\n")
			}
			got := scantest.Bracketed(g.Output(text.String()))
			_, masked, _ := strings.Cut(got, "«")
			masked, _, _ = strings.Cut(masked, "»")
			if !strings.Contains(masked, lines[1]) || !strings.Contains(masked, lines[4]) {
				t.Fatalf("got %s", got)
			}
		}
	}
}
