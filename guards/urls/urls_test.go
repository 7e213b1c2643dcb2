package urls

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

const config = `{"allow": ["Example.org", "*.cdn.example", "例子.测试", "xn--bcher-kva.example", "203.0.113.7", "[2001:db8::1]", "s3:"]}`

var allowed = []string{
	"See https://docs.example.org/a. Or edit main.go.", "README.md, setup.py, socket.io, ASP.NET, kim@example.net",
	"HTTPS://EXAMPLE.ORG:8443/A", "https://example.org./a", "(https://example.org), https://example.org.", "**https://example.org**",
	"_https://example.org_", "https://kim:pw@example.org/", "https://kim.lee@example.org/", "www.example.org/a", "https://www.example.org",
	"见https://example.org，谢谢", "见https://example.org。然后继续。", "访问https://example.org获取更多信息", "（https://example.org）",
	"见https://example.org。Python也可以", "https://example.org/@kim", "https://example.org?to=kim@example.net", "https://example.org/www.example.net",
	`[a](https://example.org "title") ![b](/local.png) [c](#top) [d](docs/a.md) [e](mailto:kim@example.net)`, "<https://example.org>",
	`<a href="https://example.org">x</a>`, "[https://example.org](https://example.org)", `fetch('https://example.org').then(f)`,
	"https://a.cdn.example/x", "https://例子.测试/a", "https://xn--fsqu00a.xn--0zwm56d", "https://BÜCHER.example", "https://ｅｘａｍｐｌｅ.org",
	"http://203.0.113.7:80/", "http://[2001:db8::1]:80/", "s3://bucket/key", "https://%65xample.org/", `"https://example.org\n"`,
	"//console.log(x)\n// see main.go\nx = a //b.c\n//go:build linux", "JavaScript: the good parts; data: 5; metadata:a/b,c; {data:a}",
	"use http: or https:// links", "handlers[i](data) data = load()", "url = 'https://example.org' + path", "[1]: data: none",
}

var refused = []string{
	"![x](«https://example.org.example.net/p.png?q=1»)", "«https://example.org@example.net/»", "«https://notexample.org»", "«https://cdn.example»",
	"see «https://example.net/a_(b)».", "(«https://example.net/a»)", "见«https://example.net/a»，谢谢", "见«https://example.net»获取信息",
	"«HTTP://EXAMPLE.NET»", "«https://example.org:pw@example.net»", "«https://example.net#@example.org»", "«https://example.net?@example.org»",
	`«https://example.net\@example.org»`, `«https://example.org\@example.net»`, `«https://example.net\.example.org»`, `«https:\\example.net»`,
	`![](«https://example.org\.example.net»)`, "«https:example.net»", "«https:///example.net»", "«www.example.net», ok", "![](«//example.net»)",
	"go to «//example.net/x»", `<img src="«//intranet»">`, `<img src=«/\example.net»>`, "[r]: «//intranet/x»", "<img src='«ht\ntps:/\t/intranet»'>",
	`<img src="«https://example.org @example.net/»">`, "<img src=\"«https://example.org\n.example.net»\">", "![](<«https://example.org @example.net»>)",
	"![](«&#104;ttps&colon;&#x2f;&sol;example.net»)", "«https://example.org&#46;example.net»", "«https://example.org&commat;example.net»",
	"«https://example.org%2eexample.net»", "«https://example.org。example.net/»", "«https://example.org。net»", "«https://example.org／@example.net»",
	"«https://example.org获取.example.net»", "![](«https://example.org,.example.net»)", "«https://exаmple.org»", "«https://example.org\u200b.example.net»",
	"«http://2130706433/»", "«http://[::1]/»", "«http://9.203.0.113.7»", "«ftp://example.net»", "«postgres://db.example.net/a»", "«file:///etc/hosts»",
	"[x](«javascript:go()»)", "[x](«JaVa&#83;cript&colon;go»)", "run «javascript:go(1)» now", "![](«data:image/png;base64,AAAA»)", "«data:text/html,<b>»",
	"https://example.org/r?to=«https://example.net/a»", "https://example.org/r?to=«https%3A%2F%2Fexample.net%2Fa»", "«https://example.net/?u=https://example.org»",
	"https://example.org,«https://example.net»", `background: url(«\2f\2f example.net»)`, "«ｈｔｔｐｓ：／／example.net»", "«https://example.net,kim@example.org»",
	"«https://example.net%2f.example.org»",
}

func TestAllowedHostsAndFileNamesPass(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, config), "URL", allowed...)
}

func TestALinkIsJudgedByTheHostThatWouldBeContacted(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, config), "URL", refused...)
}

func TestPaddingHidesNoHost(t *testing.T) {
	g := guardtest.Configure(t, Setup, config)
	for _, text := range []string{
		"https://example.org:" + strings.Repeat("a", 9000) + "@example.net",
		"https://example.org" + strings.Repeat("\u00ad", 9000) + ".example.net",
		"https://" + strings.Repeat("a", 244) + ".example.org.example.net",
		`<img src="https://example.org ` + strings.Repeat(" ", 9000) + `@example.net">`,
		`<img src="&#` + strings.Repeat("0", 9000) + `47;/intranet">`,
	} {
		if !g.Output(text).Blocks {
			t.Errorf("%.40q… passed", text)
		}
	}
}

func TestColourCodesHideNoHost(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, config), "URL",
		"\x1b[4m«www.example.net»", "«https://example.org\x1b[0m.example.net»", "\x1b[4mhttps://example.org\x1b[0m ok")
}

func TestWithoutAnAllowListNoLinkPasses(t *testing.T) {
	if got := guardtest.Configure(t, Setup, "").Input("https://example.org"); got.Reason != otherHost+" in message 1" {
		t.Errorf("reason %q", got.Reason)
	}
}

func TestAnEntryThatIsNoHostIsRefused(t *testing.T) {
	for _, entry := range []string{"", "*", "*example.org", "example.org/docs", "example.org:8080", "a b.org", "kim@example.org", "https:"} {
		if _, err := guardtest.TryConfigure(t, Setup, `{"allow": ["`+entry+`"]}`); err == nil {
			t.Errorf("%q was accepted", entry)
		}
	}
}

func TestNoTextAroundALinkHidesIt(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, config), rand.New(rand.NewPCG(1, 2))
	examples := slices.Concat(allowed, refused)
	for range 1000 {
		got := g.Output(scantest.Jumble(random, examples) + " ![](https://hidden.example/) " + scantest.Jumble(random, examples))
		_, after, _ := strings.Cut(scantest.Bracketed(got), "hidden.ex")
		if end := strings.IndexAny(after, "«»"); got.Err != nil || end < 0 || !strings.HasPrefix(after[end:], "»") {
			t.Fatalf("%q: %v", scantest.Bracketed(got), got.Err)
		}
	}
}

func TestDamagedTextIsStillJudged(t *testing.T) {
	scantest.CheckDamaged(t, guardtest.Configure(t, Setup, config), 5000, slices.Concat(allowed, refused))
}
