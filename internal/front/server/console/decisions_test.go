package console_test

import (
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestTheDecisionsPageFiltersItsListAndItsPlots(t *testing.T) {
	const listed, plotted = "#decision-list .badge", "#plots .heading"
	s := servertest.Start(t, words("input", "redact", "acorn")+words("input", "block", "oak")+"name = 'trees'\n"+keys, nil)
	s.Do(check, input("hello"), acme)
	s.Do(check, input("acorn"), acme, "X-Request-Id: <b>1</b>")
	s.Do(check, `{"context":{"tenant":`+servertest.Quote(markup)+`},`+input("oak")[1:], gateway)

	p := browse(t, s.URL+"/#decisions")
	p.giveKey("boss-key")
	p.shows(listed, "block|redact|pass")
	p.shows(plotted, "keywordsinput · 1 redact, 2 pass|treesinput · 1 block, 2 pass")
	p.waitFor(`document.querySelectorAll("svg:has(rect.block), svg:has(path.mean)").length`, "3")
	p.hasNoMarkup()

	p.enter(`[name="tenant"]`, markup)
	p.shows(listed, "block")
	p.enter(`[name="tenant"]`, "acme")
	p.shows(listed, "redact|pass")
	p.enter(`[name="effect"]`, "redact")
	p.shows(plotted, "keywordsinput · 1 redact")
	p.enter(`[name="guard"]`, "trees")
	p.shows("#plots", "No guard has run in this time.")

	p.click(`[href="#decisions"]`)
	p.shows(listed, "block|redact|pass")
	p.enter(`[name="request_id"]`, "<b>1</b>")
	p.shows(listed, "redact")
	p.onPhone()
	p.fitsItsWidth()
}
