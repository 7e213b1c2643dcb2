package host_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

func answering(result host.Result, err error) host.GuardFunc {
	return func(context.Context, host.Subject) (host.Result, error) { return result, err }
}

// stock holds a Go guard for each kind of answer.
var stock = []host.Option{
	host.WithGuard("pass", answering(host.Result{}, nil)),
	host.WithGuard("block", answering(host.Result{Block: true, Reason: "no"}, nil)),
	host.WithGuard("bare", answering(host.Result{Block: true}, nil)),
	host.WithGuard("ask", answering(host.Result{Ask: true, Reason: "sure?"}, nil)),
	host.WithGuard("fail", answering(host.Result{}, errors.New("broken"))),
	host.WithGuard("mark", answering(host.Result{Block: true, Spans: []host.Span{{Start: 0, End: 2, Label: "X"}}}, nil)),
	host.WithGuard("panic", func(_ context.Context, s host.Subject) (host.Result, error) { panic(s.Text()) }),
	host.WithGuard("slow", func(ctx context.Context, _ host.Subject) (host.Result, error) {
		<-ctx.Done()
		return host.Result{}, nil
	}),
}

// chain makes a policy of entries such as "block;action='log'".
func chain(stage host.Stage, entries ...string) string {
	var policy strings.Builder
	for _, entry := range entries {
		name, keys, _ := strings.Cut(entry, ";")
		fmt.Fprintf(&policy, "[[%s]]\nguard = '%s'\n%s\n", stage, name, strings.ReplaceAll(keys, ";", "\n"))
	}
	return policy.String()
}

func load(t *testing.T, policy string, opts ...host.Option) *host.Host {
	t.Helper()
	return hosttest.Load(t, policy, nil, slices.Concat(stock, opts)...)
}

func TestChainRules(t *testing.T) {
	for name, tc := range map[string]struct {
		entries      []string
		verdict      host.Verdict
		message, ran string
	}{
		"all pass":                           {[]string{"pass", "pass"}, host.Pass, "", "pass:pass pass:pass"},
		"the first truthy guard stops it":    {[]string{"pass", "block", "bare"}, host.Block, "output guardrail: no", "pass:pass block:block"},
		"a block without a reason":           {[]string{"bare"}, host.Block, "output guardrail rejected the value", "bare:block"},
		"an ask does not stop it":            {[]string{"ask", "pass"}, host.Ask, "output guardrail: sure?", "ask:ask pass:pass"},
		"a later block beats an ask":         {[]string{"ask", "block"}, host.Block, "output guardrail: no", "ask:ask block:block"},
		"a later error beats an ask":         {[]string{"ask", "fail"}, host.Error, "output guardrail fail failed: broken", "ask:ask fail:error"},
		"action ask turns a block":           {[]string{"block;action='ask'"}, host.Ask, "output guardrail: no", "block:ask"},
		"an error is not retried":            {[]string{"fail", "pass"}, host.Error, "output guardrail fail failed: broken", "fail:error"},
		"failing open goes on to the next":   {[]string{"fail;on_error='pass'", "block"}, host.Block, "output guardrail: no", "fail:log block:block"},
		"log never stops":                    {[]string{"block;action='log'", "ask;action='log'", "fail;action='log'"}, host.Pass, "", "block:log ask:log fail:log"},
		"redact goes on":                     {[]string{"mark;action='redact'", "pass"}, host.Pass, "", "mark:redact pass:pass"},
		"redact without a span still blocks": {[]string{"block;action='redact'"}, host.Block, "output guardrail: no", "block:block"},
		"a panic does not quote the text":    {[]string{"panic"}, host.Error, "output guardrail panic failed: panicked with a value of type string", "panic:error"},
		"a late pass is an error":            {[]string{"slow;timeout='5ms'"}, host.Error, "output guardrail slow failed: timed out after 5ms", "slow:error"},
	} {
		t.Run(name, func(t *testing.T) {
			var ran []string
			h := load(t, chain(host.StageOutput, tc.entries...), host.WithObserver(func(_ context.Context, run host.GuardRun) {
				ran = append(ran, run.Guard+":"+string(run.Effect))
			}))
			d := h.Check(t.Context(), host.Request{Stage: host.StageOutput, Output: "hello"})
			if d.Verdict != tc.verdict || d.Message != tc.message || strings.Join(ran, " ") != tc.ran {
				t.Errorf("got %s %q after %q", d.Verdict, d.Message, ran)
			}
			if carries := d.Output != nil; carries != (d.Verdict == host.Pass) {
				t.Errorf("a %s carries %q", d.Verdict, d.Output)
			}
		})
	}
}

func TestEachRefusalHasItsErrorTypeAndNoValue(t *testing.T) {
	output := func(entry string) error {
		got, err := load(t, chain(host.StageOutput, entry)).Output(t.Context(), "hello", host.RunContext{})
		if got != "" {
			t.Errorf("%s returned %q", entry, got)
		}
		return err
	}
	if e, ok := errors.AsType[*host.Tripped](output("block;name='mine';reply='Sorry.'")); !ok || e.Guard != "mine" || e.Reply != "Sorry." || e.Stage != host.StageOutput {
		t.Errorf("block: %+v", e)
	}
	if e, ok := errors.AsType[*host.NeedsApproval](output("ask")); !ok || e.ID == "" {
		t.Errorf("ask: %+v", e)
	}
	if e, ok := errors.AsType[*host.GuardError](output("fail")); !ok || e.Err.Error() != "broken" {
		t.Errorf("error: %+v", e)
	}
	if (host.Decision{}).Err() == nil {
		t.Error("the zero decision passes")
	}
}

func TestCancellationRefusesEvenWhereGuardsFailOpen(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, policy := range []string{
		chain(host.StageInput, "slow;on_error='pass'"),
		chain(host.StageInput, "length;on_error='pass';config={max_chars=9}"),
		chain(host.StageOutput, "pass"),
	} {
		if err := load(t, policy).Check(ctx, hosttest.Input("x")).Err(); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", policy, err)
		}
	}
}

func TestLoggedFindingsAreRecordedWithoutTheText(t *testing.T) {
	var log bytes.Buffer
	h := load(t, chain(host.StageInput, "keywords;action='log';config={words=['moon']}"), host.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	d := h.Check(t.Context(), hosttest.Input("the moon"))
	if d.Verdict != host.Pass || !strings.Contains(log.String(), "keyword in message 1") || strings.Contains(log.String(), "moon") {
		t.Errorf("%s, with the log %q", d.Verdict, &log)
	}
}

func TestWhenAndToolsSelectGuards(t *testing.T) {
	for _, tc := range []struct {
		keys, tool, context string
		applies             bool
	}{
		{`when={"/context/deps/plan"="free"}`, "t", `{"deps":{"plan":"free"}}`, true},
		{`when={"/context/deps/plan"="free"}`, "t", `{"deps":{"plan":"paid"}}`, false},
		{`when={"/context/deps/plan"="free"}`, "t", `{}`, false},
		{`when={"/context/tenant"=["a","b"]}`, "t", `{"tenant":"b"}`, true},
		{`when={"/context/tenant"="a","/context/turn"=2}`, "t", `{"tenant":"a","turn":3}`, false},
		{`when={"/context/deps/n"=2}`, "t", `{"deps":{"n":2.0}}`, true},
		{`when={"/context/deps/n"=2}`, "t", `{"deps":{"n":"2"}}`, false},
		{`when={"/context/deps/risky"=true}`, "t", `{"deps":{"risky":true}}`, true},
		{`when={"/context/usage/total_tokens"=3}`, "t", `{"usage":{"input_tokens":1,"output_tokens":2}}`, true},
		{`when={"/tool/arguments/to"="x"}`, "t", `{}`, true},
		{`tools=["db_*"]`, "DB_query/v2", `{}`, true},
		{`tools=["db_*"]`, "notes", `{}`, false},
		{`tools=[]`, "notes", `{}`, false},
	} {
		request := fmt.Sprintf(`{"stage":"tool_call","tool":{"name":%q,"arguments":"{\"to\":\"x\"}"},"context":%s}`, tc.tool, tc.context)
		d := load(t, chain(host.StageToolCall, "block;"+tc.keys)).CheckJSON(t.Context(), []byte(request))
		if want := map[bool]host.Verdict{true: host.Block, false: host.Pass}[tc.applies]; d.Verdict != want {
			t.Errorf("%s on %s: %+v", tc.keys, request, d)
		}
	}
}

func TestLaterGuardsSeeTheMask(t *testing.T) {
	for mask, want := range map[string]string{"": "[KEYWORD] and [KEYWORD]", "mask='<{label}>'": "<KEYWORD> and <KEYWORD>", "mask=''": " and "} {
		h := load(t, chain(host.StageInput, "keywords;action='redact';config={words=['moonquill']};"+mask, "regex;config={deny=['(?i)moonquill']}"))
		sent := []host.Message{{Role: "user", Content: "Moonquill and MOONQUILL", Fields: map[string]any{"name": "u1"}}}
		got, err := h.Input(t.Context(), sent, host.RunContext{})
		if err != nil || got[0].Content != want || got[0].Fields["name"] != "u1" || sent[0].Content != "Moonquill and MOONQUILL" {
			t.Errorf("%s: %+v, %v", mask, got, err)
		}
	}
}

func TestAClosedHostRefuses(t *testing.T) {
	h := load(t, chain(host.StageInput, "pass"))
	if err := errors.Join(h.Close(), h.Close()); err != nil {
		t.Fatal(err)
	}
	if err := h.Check(t.Context(), hosttest.Input("x")).Err(); !errors.Is(err, host.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
