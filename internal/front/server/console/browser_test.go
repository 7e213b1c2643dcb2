package console_test

import (
	"context"
	"fmt"
	"os"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

const (
	// patience is long for the sake of a loaded machine. Only a test that fails waits that long.
	patience = 45 * time.Second
	markup   = `<img src=x onerror="document.title='x'"></pre><script>document.title='x'</script>`
	keys     = `
		[server]
		approver_key = "boss-key"
		[[server.keys]]
		tenant = "acme"
		key = "acme-key"
		[[server.keys]]
		gateway = true
		key = "gateway-key"
	`
	acme    = "Authorization: Bearer acme-key"
	gateway = "Authorization: Bearer gateway-key"
	check   = "POST /v1/check"
	chat    = "POST /v1/chat/completions"
)

// The tests share one browser, and each has a tab.
var browser struct {
	once sync.Once
	ctx  context.Context
	stop context.CancelFunc
	err  error
}

func TestMain(m *testing.M) {
	m.Run()
	if browser.stop != nil {
		browser.stop()
	}
}

func startBrowser(program string) {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(program), chromedp.WSURLReadTimeout(patience),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeFirstTab := chromedp.NewContext(ctx)
	browser.ctx, browser.stop = ctx, func() { closeFirstTab(); stop() }
	browser.err = chromedp.Do(ctx, chromedp.Navigate("about:blank"))
}

type page struct {
	t   *testing.T
	ctx context.Context
}

// browse opens the console, and waits for it to start.
func browse(t *testing.T, url string) page {
	t.Helper()
	p := open(t, url)
	p.waitFor(`document.querySelector("nav [aria-current]") !== null`, "true")
	return p
}

func open(t *testing.T, url string) page {
	t.Helper()
	program := testenv.Need(t, "chromium")
	browser.once.Do(func() { startBrowser(program) })
	if browser.err != nil {
		t.Fatal(browser.err)
	}
	ctx, closeTab := chromedp.NewContext(browser.ctx)
	t.Cleanup(closeTab)
	p := page{t, ctx}
	// The tab lasts as long as the context of its first action, so that one has no timeout.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(1280, 800)); err != nil {
		t.Fatal(err)
	}
	p.do(chromedp.Navigate(url))
	return p
}

func (p page) do(actions ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	if err := chromedp.Do(ctx, actions...); err != nil {
		p.t.Fatal(err)
	}
}

// waitFor waits until an expression has a value. It outlasts a change of page.
func (p page) waitFor(expression, want string) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, patience)
	defer cancel()
	var last string
	for ctx.Err() == nil {
		got, err := chromedp.Run(ctx, chromedp.Evaluate[string]("String("+expression+")"))
		if err == nil && got == want {
			return
		}
		if ctx.Err() == nil {
			last = fmt.Sprintf("%q (%v)", got, err)
		}
		time.Sleep(20 * time.Millisecond)
	}
	p.t.Fatalf("%s is %s, want %q", expression, last, want)
}

func visible(selector string) string {
	return `[...document.querySelectorAll(` + servertest.Quote(selector) + `)].filter((e) => e.checkVisibility())`
}

// shows waits until the visible elements that match have these texts, joined by "|".
func (p page) shows(selector, want string) {
	p.t.Helper()
	p.waitFor(visible(selector)+`.map((e) => e.textContent).join("|")`, want)
}

// hasInView waits until a user could see the first element that matches, without scrolling the page or a box in it.
func (p page) hasInView(selector string) {
	p.t.Helper()
	p.waitFor(`((e) => { const r = e.getClientRects()[0]; return e.contains(document.elementFromPoint(r.x + 2, r.y + r.height / 2)); })(`+
		visible(selector)+`[0])`, "true")
}

func (p page) hasNoMarkup() {
	p.t.Helper()
	p.waitFor(`document.querySelectorAll("body :is(img, script, b)").length + document.title.slice(0, 9)`, "0guardrail")
}

// click acts inside the page, so that it cannot miss an element that is drawn again meanwhile.
func (p page) click(selector string) {
	p.t.Helper()
	p.waitFor(visible(selector)+`.slice(0, 1).map((e) => e.click()).length`, "1")
}

// enter replaces a field's value, with the events of typing.
func (p page) enter(selector, value string) {
	p.t.Helper()
	p.waitFor(visible(selector)+`.map((e) => { e.value = `+servertest.Quote(value)+`;
		for (const name of ["input", "change"]) e.dispatchEvent(new Event(name, {bubbles: true})); }).length`, "1")
}

func (p page) giveKey(key string) {
	p.t.Helper()
	p.enter("#key", key)
	p.click("#use-key")
}

func (p page) onPhone() { p.do(chromedp.EmulateViewport(360, 640, chromedp.EmulateMobile)) }

func (p page) fitsItsWidth() {
	p.t.Helper()
	p.waitFor("document.documentElement.scrollWidth", "360")
}

func defaultPolicy(t *testing.T) string {
	t.Helper()
	policy, err := guardrail.DefaultPolicy.ReadFile("guardrail.toml")
	if err != nil {
		t.Fatal(err)
	}
	return string(policy)
}

func words(stage, action, word string) string {
	return fmt.Sprintf("[[%s]]\nguard = 'keywords'\naction = %q\nconfig = { words = [%q] }\n", stage, action, word)
}

// input is a request that both the check API and the proxy take.
func input(text string) string {
	return `{"stage":"input","model":"gpt-5","messages":[{"role":"user","content":` + servertest.Quote(text) + `}]}`
}
