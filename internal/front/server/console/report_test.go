package console_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/guardrail/guardrail/internal/front/eval"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func TestTheReportNamesAWrongRowBrieflyAndSaysHowToSeeIt(t *testing.T) {
	h := hosttest.Load(t, words("input", "block", "acorn"), nil, eval.HostOptions()...)
	row := `{"id":"a1","violation":true,"text":` + servertest.Quote(markup) + `}`
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		rows := dataset.Read("/data/of/a/long/path/rows.jsonl", strings.NewReader(row), dataset.Options{})
		report := eval.Run(r.Context(), h, rows, eval.Options{ShowText: r.URL.Path == "/quoted"})
		if err := report.Document().WriteHTML(w); err != nil {
			t.Error(err)
		}
	}))
	defer server.Close()

	p := open(t, server.URL)
	p.shows("details th", "a1 line 1")
	p.shows("details code", "--show-text")
	p.do(chromedp.Navigate(server.URL + "/quoted"))
	p.shows("details blockquote", markup)
	p.shows("details code", "")
}
