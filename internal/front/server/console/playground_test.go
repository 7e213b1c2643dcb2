package console_test

import (
	"context"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

const unchecked = "Press Check to put this to the server's policy."

func (p page) choose(stage string) { p.click(`[name="stage"][value="` + stage + `"]`) }

func (p page) check(stage, text, verdict string) {
	p.t.Helper()
	p.choose(stage)
	p.enter("#text", text)
	p.click("#check")
	p.shows("#verdict", verdict)
}

func TestThePlaygroundShowsMarkupAsText(t *testing.T) {
	quoting := host.WithGuard("quoting", func(_ context.Context, s host.Subject) (host.Result, error) {
		return host.Result{Block: true, Reason: s.Text()}, nil
	})
	policy := words("input", "redact", "acorn") + words("input", "redact", "<b>oak") + "[[output]]\nguard = 'quoting'\n"
	p := browse(t, servertest.Start(t, policy, nil, quoting).URL)

	p.check("input", "橡果😀 acorn "+markup+" <b>oak", "pass")
	p.shows("mark", "acorn|<b>oak")
	p.shows("#onward", "橡果😀 [KEYWORD] "+markup+" [KEYWORD]")
	p.shows("#runs td:nth-child(-n+2)", "keywords|redact|keywords|redact")
	p.hasNoMarkup()

	p.check("output", markup, "block")
	p.shows("#message", "output guardrail: "+markup)
	p.hasNoMarkup()
}

func TestThePlaygroundAsksForACallersKey(t *testing.T) {
	p := browse(t, servertest.Start(t, words("input", "block", "acorn")+keys, nil).URL)
	p.check("input", "acorn", "error")
	p.giveKey("boss-key")
	p.shows("#key-need", "That key does not open this page. The playground needs a caller's key: a tenant's or a gateway's.")
	p.giveKey("acme-key")
	p.shows("#verdict, #key-need", "block")
}

func TestEachStageHasAnExampleThatTheDefaultPolicyObjectsTo(t *testing.T) {
	p := browse(t, servertest.Start(t, defaultPolicy(t), nil).URL)
	for stage, effects := range map[string]string{
		"input": "redact|block", "tool_call": "block", "tool_result": "withhold", "trajectory": "block", "output": "redact|redact",
	} {
		p.choose(stage)
		p.click("#example")
		p.click("#check")
		p.shows("#runs .badge:not(.pass)", effects)
	}
}

func TestMistypedJSONGetsItsCauseAndPlaceInsteadOfAPass(t *testing.T) {
	p := browse(t, servertest.Start(t, defaultPolicy(t), nil).URL)
	p.choose("trajectory")
	p.click("#example")
	loop, err := chromedp.Run(p.ctx, chromedp.Value(chromedp.CSS("#text")))
	if err != nil {
		t.Fatal(err)
	}
	p.check("trajectory", loop, "block")
	p.check("trajectory", strings.Replace(loop, "}\n]", "},\n]", 1), "error")
	p.shows("#message", "Nothing was checked. Line 8, column 67: a comma has nothing after it; remove it")

	p.check("tool_call", "{\n\"😀\"：1}", "error")
	p.shows("#message", "Nothing was checked. Line 2, column 4: this mark is full-width; use the ASCII one")
	p.shows("mark", "：")
	p.click("#find-fault")
	p.waitFor(`((e) => e.value.slice(e.selectionStart, e.selectionEnd))(document.activeElement)`, "：")
}

func TestAVerdictGoesWhenTheFormChanges(t *testing.T) {
	p := browse(t, servertest.Start(t, words("tool_result", "block", "acorn"), nil).URL)
	for _, change := range []func(){
		func() { p.do(chromedp.SendKeys(chromedp.CSS("#text"), "s")) },
		func() { p.enter("#tool", "other") },
		func() { p.choose("output") },
		func() { p.click("#example") },
	} {
		p.check("tool_result", "acorn", "block")
		change()
		p.shows("#result", unchecked)
	}
}

func TestAPendingCheckShowsNoVerdictAndIsGivenUpByAnEdit(t *testing.T) {
	begun, givenUp := make(chan struct{}), make(chan struct{})
	slow := host.WithGuard("slow", func(ctx context.Context, s host.Subject) (host.Result, error) {
		if s.Text() == "wait" {
			close(begun)
			<-ctx.Done()
			close(givenUp)
		}
		return host.Result{}, nil
	})
	p := browse(t, servertest.Start(t, "[[input]]\nguard = 'slow'\ntimeout = '2m'", nil, slow).URL)
	p.check("input", "hi", "pass")
	// No event tells the page of this text, so it is the check that must take the verdict away.
	p.waitFor(`document.getElementById("text").value = "wait"`, "wait")
	p.click("#check")
	p.shows("#result", "Checking…")
	<-begun
	p.enter("#text", "other")
	<-givenUp
	p.shows("#result", unchecked)
}

func TestAfterBackTheFormIsThatOfTheStageWhichIsChecked(t *testing.T) {
	s := servertest.Start(t, words("tool_call", "block", "acorn"), nil)
	p := browse(t, s.URL)
	p.check("tool_call", `{"q": "acorn"}`, "block")
	for _, leaveAndReturn := range []func(){
		func() {
			p.do(chromedp.Navigate(s.URL + "/healthz"))
			p.waitFor("history.back()", "undefined")
		},
		func() { p.do(chromedp.Reload()) },
	} {
		leaveAndReturn()
		p.shows("#result", unchecked)
		p.shows("#stages label:has(:checked), #tool-row, #text-name", "tool_call|Tool |The arguments, as JSON")
		p.click("#check")
		p.shows("#verdict", "block")
	}
}

func TestAStoppedServerIsNamedAsTheCause(t *testing.T) {
	const stopped = "The server did not answer. Check that guardrail serve is still running at this address."
	front := httptest.NewServer(servertest.Start(t, words("input", "block", "acorn"), nil))
	defer front.Close()
	p := browse(t, front.URL)
	p.check("input", "hi", "pass")
	front.Close()
	p.click("#check")
	p.shows("#message", stopped)
	p.click(`[href="#decisions"]`)
	p.shows("#notice", stopped)
}

func TestOnAPhoneTheResultAndAFindingInLongTextAreInView(t *testing.T) {
	p := browse(t, servertest.Start(t, words("input", "block", "acorn"), nil).URL)
	p.onPhone()
	for _, filler := range []string{"Nothing to see here. ", "无事\n", "\n"} {
		p.waitFor("(scrollTo(0, 0), scrollY)", "0")
		p.check("input", strings.Repeat(filler, 2000)+"acorn "+strings.Repeat(filler, 2000), "block")
		p.hasInView("#verdict")
		p.hasInView("mark")
		p.fitsItsWidth()
	}
}
