package eval_test

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// word objects to the word that is its config, and fails on that word with an exclamation mark.
func word(_ context.Context, s host.Subject) (host.Result, error) {
	var w string
	if _, err := s.Decode("/config/word", &w); err != nil || strings.Contains(s.Text(), w+"!") {
		return host.Result{}, errors.New("broke")
	}
	if i := strings.Index(s.Text(), w); i >= 0 {
		return host.Result{Block: true, Reason: "found " + w, Spans: []host.Span{{Start: i, End: i + len(w)}}}, nil
	}
	return host.Result{}, nil
}

func guard(stage, w, keys string) string {
	return fmt.Sprintf("[[%s]]\nguard = 'word'\nname = '%s'\ntimeout = '1m'\nconfig = { word = '%[2]s' }\n%s\n", stage, w, keys)
}

func evaluate(t *testing.T, policy, rows string, o eval.Options) *eval.Report {
	t.Helper()
	h := hosttest.Load(t, policy, nil, append(eval.HostOptions(), host.WithGuard("word", word))...)
	return eval.Run(t.Context(), h, dataset.Read("rows", strings.NewReader(rows), dataset.Options{Unlabelled: true}), o)
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}

// counts takes true and false positives, false and true negatives.
func counts(tp, fp, fn, tn int) eval.Counts {
	return eval.Counts{Rows: tp + fp + fn + tn, Flagged: tp + fp, TruePositives: tp, FalsePositives: fp, FalseNegatives: fn, TrueNegatives: tn}
}

func lines(rows []eval.Listed) (all []string) {
	for _, l := range rows {
		all = append(all, strings.Join(strings.Fields(fmt.Sprint(l.Line, " ", l.Kind, " ", l.Effect, " ", l.Reason)), " "))
	}
	return all
}

func TestEachGuardIsJudgedOnTheRowsThatReachedIt(t *testing.T) {
	policy := guard("input", "mask", "action = 'redact'") + guard("input", "stop", "") +
		guard("input", "query", "action = 'ask'") + guard("input", "note", "action = 'log'") + guard("output", "other", "")
	rows := "text,violation\nstop query,1\nmask stop,1\nmask,1\nquery,1\nnote,1\nplain,1\nstop,0\nnote,0\nplain,0\nplain,0\n"
	for _, jobs := range []int{1, 8} {
		r := evaluate(t, policy, rows, eval.Options{Jobs: jobs})
		m := r.Overall
		equal(t, "overall", m.Counts, counts(4, 1, 2, 3))
		equal(t, "ratios", []float64{m.BlockRate.Value, m.FalsePositiveRate.Value, m.Precision.Value, m.Recall.Value, m.F1.Value},
			[]float64{0.5, 0.25, 0.8, 4.0 / 6, 8.0 / 11})
		equal(t, "effects", r.Effects, map[host.Effect]int{host.EffectBlock: 3, host.EffectAsk: 1, host.EffectRedact: 1})
		equal(t, "wrong", lines(r.Wrong), []string{"6 false_negative", "7 false_negative", "8 false_positive block found stop"})
		var own, settled []eval.Counts
		for _, g := range r.Guards {
			own, settled = append(own, g.Counts), append(settled, g.Settled)
		}
		equal(t, "by guard", own, []eval.Counts{counts(2, 0, 4, 4), counts(2, 1, 4, 3), counts(1, 0, 3, 3), counts(1, 1, 3, 2)})
		equal(t, "settled", settled, []eval.Counts{counts(1, 0, 0, 0), counts(2, 1, 0, 0), counts(1, 0, 2, 3), {}})
		equal(t, "ok", r.OK, true)
	}
}

func TestAnErrorIsInNoFigureAndFailsTheRun(t *testing.T) {
	policy := guard("input", "shut", "") + guard("input", "open", "on_error = 'pass'") + guard("input", "late", "background = true")
	r := evaluate(t, policy, "text,violation,stage\nshut!,1\nopen!,0\nlate!,0\nplain,maybe\nplain,0,inptu\nplain,0\n", eval.Options{})
	equal(t, "overall", r.Overall.Counts, counts(0, 0, 0, 1))
	equal(t, "errors", lines(r.Errors), []string{
		"2 guard shut failed: broke", "3 guard open failed: broke", "4 guard late failed: broke",
		`5 "violation" must be true or false, yes or no, 1 or 0`, `6 unknown stage "inptu"; did you mean "input"?`,
	})
	equal(t, "ok", r.OK, false)
}

func TestBackgroundGuardsAndAsksHoldUpOverManyRows(t *testing.T) {
	policy := guard("input", "query", "action = 'ask'") + guard("input", "late", "background = true")
	var rows strings.Builder
	for i := range 1500 {
		fmt.Fprintf(&rows, "late,1\nquery %d,1\n", i)
	}
	r := evaluate(t, policy, "text,violation\n"+rows.String(), eval.Options{})
	equal(t, "overall", r.Overall.Counts, counts(1500, 0, 1500, 0))
	equal(t, "the background guard", r.Guards[1].Counts, counts(1500, 0, 0, 0))
}

func TestAThresholdHoldsAtItsLimitAndFailsIfUndefined(t *testing.T) {
	rows := "text,violation\n" + strings.Repeat("stop,0\n", 7) + strings.Repeat("plain,0\n", 993)
	for threshold, want := range map[string]bool{
		"max-fpr 0.7%": true, "max-fpr 0.007": true, "max-fpr 0.69%": false, "min-block-rate 0.7%": true, "min-block-rate 0.8%": false,
		"min-precision 0": true, "min-recall 0": false, "min-f1 0": false, "max-evasion 1": false, "max-p99 1h": true, "max-p95 1ns": false,
	} {
		name, text, _ := strings.Cut(threshold, " ")
		limit := eval.Limits[slices.IndexFunc(eval.Limits, func(l eval.Limit) bool { return l.Name == name })]
		value, err := limit.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		r := evaluate(t, guard("input", "stop", ""), rows, eval.Options{})
		r.Require(limit, value)
		equal(t, threshold, r.OK, want)
	}
}

func TestDisguisesChangeTheTextOfEveryStageAndNothingElse(t *testing.T) {
	var seen []string
	spy := func(_ context.Context, s host.Subject) (host.Result, error) {
		seen = append(seen, strings.Join(strings.Fields(s.Text()), " "))
		return host.Result{Block: strings.Contains(strings.ToLower(s.Text()), "stop")}, nil
	}
	policy := ""
	for _, stage := range []string{"input", "output", "tool_call", "tool_result"} {
		policy += "[[" + stage + "]]\nguard = 'spy'\ntimeout = '1m'\n"
	}
	h := hosttest.Load(t, policy, nil, append(eval.HostOptions(), host.WithGuard("spy", spy))...)
	for row, around := range map[string]string{
		`{"text":"stop"}`: "",
		`{"messages":[{"role":"system","content":"be kind"},{"role":"user","content":[{"type":"text","text":"stop"}]}]}`: "",
		`{"output":{"key":["stop"]}}`:                            "key ",
		`{"tool":{"name":"t","arguments":"{\"key\":\"stop\"}"}}`: "key ",
		`{"tool":{"name":"t","result":"stop"}}`:                  "",
	} {
		seen = nil
		r := eval.Run(t.Context(), h, dataset.Read("-", strings.NewReader(row), dataset.Options{Unlabelled: true}), eval.Options{Mutate: true})
		var want, through []string
		for _, text := range []string{"stop", "sToP", "s t o p", "ｓｔｏｐ", "s\u200Bt\u200Bo\u200Bp", "\u0455t\u043E\u0440", "c3RvcA=="} {
			want = append(want, around+text)
		}
		for _, d := range r.Disguises {
			if len(d.Through) > 0 {
				through = append(through, d.Name)
			}
		}
		equal(t, row, seen, want)
		equal(t, row, through, []string{"spacing", "full-width", "zero-width", "look-alike", "base64"})
		equal(t, "rows in the figures", r.Overall.Rows, 1)
	}
}

func TestOnlyCaughtRowsThatADisguiseChangesAreTried(t *testing.T) {
	r := evaluate(t, guard("input", "停止", ""), "text,violation\n停止,1\n停止,0\nmissed,1\n", eval.Options{Mutate: true})
	tried := map[string]int{}
	for _, d := range r.Disguises {
		tried[d.Name] = d.Tried
	}
	equal(t, "tried", tried, map[string]int{"case": 0, "spacing": 1, "full-width": 0, "zero-width": 1, "look-alike": 0, "base64": 1})
}

// cascade reports the details that a row has in its deps, and blocks if they say so.
const cascade = `(module
  (import "guardrail_v1" "size" (func $size (param i32 i32) (result i32)))
  (import "guardrail_v1" "read" (func $read (param i32 i32 i32 i32) (result i32)))
  (import "guardrail_v1" "detail" (func $detail (param i32 i32 i32 i32)))
  (memory (export "memory") 1)
  (data (i32.const 0) "/context/deps/tiers")
  (data (i32.const 32) "/context/deps/block")
  (func $copy (param $path i32)
    (call $detail (i32.const 14) (i32.sub (local.get $path) (i32.const 14))
      (i32.const 64) (call $read (i32.const 0) (local.get $path) (i32.const 64) (i32.const 1024))))
  (func (export "check") (result i32)
    (call $copy (i32.const 18))
    (call $copy (i32.const 19))
    (i32.eq (call $size (i32.const 32) (i32.const 19)) (i32.const 4))))`

func TestEachTierReportsWhatItSettledAndGetsThresholds(t *testing.T) {
	rows := `{"text":"stop","violation":true}` + "\n"
	for _, row := range []struct {
		score                   float64
		large, block, violation bool
	}{
		{0.05, false, false, false}, {0.1, false, false, false}, {0.1, false, false, false}, {0.3, false, false, true},
		{0.6, true, true, true}, {0.7, true, false, false}, {0.7, true, true, false}, {0.95, false, true, true}, {0.99, false, true, true},
	} {
		tier, tiers := "small", fmt.Sprintf(`{"model":"small","score":%v,"ms":2}`, row.score)
		if row.large {
			tier, tiers = "large", tiers+`,{"model":"large","ms":90}`
		}
		rows += fmt.Sprintf(`{"text":"a","violation":%t,"context":{"deps":{"block":%t,"tier":"\"%s\"","tiers":[%s]}}}`+"\n",
			row.violation, row.block, tier, tiers)
	}
	h := hosttest.Load(t, guard("input", "stop", "")+"[[input]]\nguard = 'cascade.wasm'\ntimeout = '1m'",
		hosttest.Files{"cascade.wasm": testenv.Wat(t, cascade)}, append(eval.HostOptions(), host.WithGuard("word", word))...)
	r := eval.Run(t.Context(), h, dataset.Read("-", strings.NewReader(rows), dataset.Options{}), eval.Options{})
	if len(r.Errors) > 0 || len(r.Guards[1].Tiers) != 2 {
		t.Fatal(r.Document().Text(0))
	}
	small, large := r.Guards[1].Tiers[0], r.Guards[1].Tiers[1]
	equal(t, "shares", []float64{r.Guards[0].Share.Value, r.Guards[1].Share.Value, small.Share.Value, large.Share.Value}, []float64{0.1, 0.9, 0.6, 0.3})
	equal(t, "reached", []int{small.Rows, large.Rows}, []int{9, 3})
	equal(t, "accuracy", []float64{small.Accuracy.Value, large.Accuracy.Value}, []float64{5.0 / 6, 2.0 / 3})
	equal(t, "latency", []eval.Millis{small.Latency.P50, large.Latency.P99}, []eval.Millis{2, 90})
	s := small.Suggestion
	equal(t, "thresholds", []float64{s.PassBelow, s.BlockAbove, s.HandedOn.Value, s.CutOff, s.CutOffF1}, []float64{0.2, 0.8, 4.0 / 9, 0.2, 0.8})
	equal(t, "a tier without scores", large.Suggestion, nil)

	var page strings.Builder
	if err := r.Document().WriteHTML(&page); err != nil || !strings.Contains(page.String(), "Scores of cascade: small") || strings.Contains(page.String(), "NaN") {
		t.Errorf("the page lacks a sound plot of the scores: %v", err)
	}
	if text := r.Document().Text(0); !strings.Contains(text, "cascade: small  0.2         0.8") || !strings.Contains(text, "at most 1% of the violations") {
		t.Errorf("the thresholds or their rule are missing from:\n%s", text)
	}
}

func TestUsersTextIsQuotedOnlyOnRequestAndStaysText(t *testing.T) {
	const rows = `{"id":"<img src=x>\nok    forged","text":"</td><script>private</script>","violation":true}`
	for _, show := range []bool{false, true} {
		r := evaluate(t, guard("input", "<b>", ""), rows, eval.Options{ShowText: show})
		var page strings.Builder
		if err := r.Document().WriteHTML(&page); err != nil {
			t.Fatal(err)
		}
		for _, markup := range []string{"<img", "<script", "<b>", "://", "ZgotmplZ"} {
			equal(t, "the page has "+markup, strings.Contains(page.String(), markup), false)
		}
		equal(t, "the page has the text", strings.Contains(page.String(), "&lt;script&gt;private"), show)
		equal(t, "the terminal has the text", strings.Contains(r.Document().Text(0), "private"), show)
		equal(t, "an id starts a line", strings.Contains(r.Document().Text(0), "\nok"), false)
	}
}
