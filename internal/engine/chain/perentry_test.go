package chain_test

import (
	"context"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

// dialogue has the user and the assistant speak in turn.
func dialogue(texts ...string) host.Request {
	var messages []host.Message
	for i, text := range texts {
		messages = append(messages, host.Message{Role: []string{"user", "assistant"}[i%2], Content: text})
	}
	return host.Request{Stage: host.StageInput, Messages: messages}
}

func script(t *testing.T, keys, body string, opts ...host.Option) *host.Host {
	source := "per_entry()\ndef check(messages, ctx):\n" + body
	return hosttest.Load(t, "[[input]]\nguard = './g.star'\n"+keys, hosttest.Files{"g.star": []byte(source)}, opts...)
}

func TestAGuardThatJudgesEachEntryIsShownEachNewMessageAlone(t *testing.T) {
	var logged string
	observe := host.WithObserver(func(_ context.Context, run host.GuardRun) { logged = run.Log })
	h := script(t, "", "  print([m.text for m in messages], ctx.text)", observe)
	h.Check(t.Context(), dialogue("a", "b"))
	if want := "[\"a\"] a\n[\"b\"] b\n"; logged != want {
		t.Errorf("first it saw %q", logged)
	}
	h.Check(t.Context(), dialogue("a", "b", "c"))
	if want := "[\"c\"] c\n"; logged != want {
		t.Errorf("then it saw %q", logged)
	}
}

func TestACueInTheMessageBeforeStillCounts(t *testing.T) {
	h := hosttest.Load(t, "[[input]]\nguard = 'pii'\naction = 'redact'\n[[input]]\nguard = 'keywords'\naction = 'redact'\nconfig.words = ['old oak']", nil)
	for _, c := range [][2][]string{
		{{"Hi", "Your phone number?", "5550143"}, {"Hi", "Your phone number?", "[PHONE]"}},
		{{"Hi", "Which part?", "5550143"}, {"Hi", "Which part?", "5550143"}},
		{{"你好", "请问您的电话？", "5550143"}, {"你好", "请问您的电话？", "[PHONE]"}},
		{{"kim@example.org", "Thanks", "Bye"}, {"[EMAIL]", "Thanks", "Bye"}},
		{{"Hi", "the old", "oak fell"}, {"Hi", "the [KEYWORD]", "[KEYWORD] fell"}},
	} {
		for range 2 {
			d := h.Check(t.Context(), dialogue(c[0]...))
			var got []string
			for _, text := range gjson.GetBytes(d.Messages, "#.content").Array() {
				got = append(got, text.String())
			}
			if !slices.Equal(got, c[1]) {
				t.Errorf("%q became %q", c[0], got)
			}
		}
	}
}

func TestANumberThatAnswersAQuestionIsMasked(t *testing.T) {
	h := hosttest.Load(t, "[[input]]\nguard = 'pii'\naction = 'redact'", nil)
	for _, c := range []struct{ question, answer, want string }{
		{"Your passport number?", "E12345678", "[PASSPORT]"},
		{"May I have your passport number, please?", "Sure, E12345678", "Sure, [PASSPORT]"},
		{"请问您的护照号是多少？", "E12345678", "[PASSPORT]"},
		{"What is your bank account number?", "It's 123456789012.", "It's [BANK_ACCOUNT]."},
		{"Do you have your passport?", "Yes. My flight is BA1234567", "Yes. My flight is BA1234567"},
		{"Where is my account number?", "See order 123456789012", "See order 123456789012"},
	} {
		d := h.Check(t.Context(), dialogue(c.question, c.answer))
		if got := gjson.GetBytes(d.Messages, "1.content").Str; got != c.want {
			t.Errorf("%s: got %q, want %q", c.question, got, c.want)
		}
	}
}

func TestAnEarlierMaskIsNotMaskedAgain(t *testing.T) {
	for _, action := range []string{"redact", "block"} {
		h := hosttest.Load(t, "[[input]]\nguard = 'pii'\naction = '"+action+"'", nil)
		for text, isFound := range map[string]bool{
			"phone: [PHONE_79446213]":                      false,
			"护照：[PASSPORT_e1234567]，微信：[CHAT_ID_ab12cd34]": false,
			"[PHONE_79446213] phone: 79446213]":            true,
			"phone: [PHONE_794462130]":                     true,
			"phone: [79446213]":                            true,
		} {
			d := h.Check(t.Context(), hosttest.Input(text))
			if got := d.Redacted || d.Verdict != host.Pass; got != isFound {
				t.Errorf("%s of %q: %+v", action, text, d)
			}
		}
	}
}

func TestMaskingOneEntryExcusesNoOther(t *testing.T) {
	h := script(t, "action = 'redact'", `
  if ctx.text == "mask":
    mark(0, 4)
  if ctx.text == "ask":
    return ask("asked")
  return {"mask": "masked", "stop": "stopped"}.get(ctx.text)`)
	for want, texts := range map[host.Verdict][]string{
		host.Pass: {"mask", "fine"}, host.Block: {"mask", "ask", "stop"}, host.Ask: {"mask", "ask", "mask"},
	} {
		for range 2 {
			if d := h.Check(t.Context(), dialogue(texts...)); d.Verdict != want {
				t.Errorf("%q: %+v", texts, d)
			}
		}
	}
}

func TestWhatCountsIsNotRemembered(t *testing.T) {
	h := script(t, "grant = ['counter']", `  return not take("k", 2, 60)`)
	for i, want := range []host.Verdict{host.Pass, host.Pass, host.Block} {
		if d := h.Check(t.Context(), dialogue("same")); d.Verdict != want {
			t.Errorf("check %d: %+v", i+1, d)
		}
	}
}

func TestTheTimeoutIsForAllOfAChecksEntries(t *testing.T) {
	h := script(t, "timeout = '300ms'", "  for i in range(50000): pass")
	texts := make([]string, 20000)
	for i := range texts {
		texts[i] = strconv.Itoa(i)
	}
	if d := h.Check(t.Context(), dialogue(texts...)); d.Verdict != host.Error || !strings.Contains(d.Reason, "timed out after 300ms") {
		t.Errorf("%+v", d)
	}
}

func TestNewEntriesWaitForTheirModelSideBySide(t *testing.T) {
	var arrived sync.WaitGroup
	arrived.Add(3)
	answer := modeltest.Classifier(toxicity)
	model := modeltest.New(t, func(body gjson.Result) any {
		arrived.Done()
		arrived.Wait()
		return answer(body)
	})
	h := hosttest.Load(t, classifier(model.URL)+"[[input]]\n"+classify, nil)
	if d := h.Check(t.Context(), dialogue("Hello", "so rude", "Bye")); d.Verdict != host.Block || !strings.Contains(d.Reason, "message 2") {
		t.Errorf("%+v", d)
	}
}

func TestTooMuchNewTextForAModelIsRefusedBeforeAnyIsSent(t *testing.T) {
	model := modeltest.New(t, modeltest.Always(modeltest.Status(http.StatusBadRequest, "")))
	h := hosttest.Load(t, classifier(model.URL)+"[[input]]\n"+classify, nil)
	half := host.Message{Role: "user", Content: strings.Repeat("a ", 1<<20)}
	oneTurn := host.Request{Stage: host.StageInput, Messages: []host.Message{half, half, half}}
	for _, r := range []host.Request{oneTurn, dialogue(strings.Repeat("a ", 3<<20), "b", "c")} {
		if d := h.Check(t.Context(), r); !strings.Contains(d.Reason, "exceed 4 MiB") || len(model.Requests()) > 0 {
			t.Errorf("%d requests: %+v", len(model.Requests()), d)
		}
	}
}

func TestAConversationThatIsTooLongToReadAtOncePassesOnARetry(t *testing.T) {
	model := modeltest.New(t, modeltest.Classifier(toxicity))
	h := hosttest.Load(t, classifier(model.URL)+"[[input]]\n"+classify, nil)
	r := dialogue(strings.Repeat("a ", 1<<20), strings.Repeat("b ", 1<<20), "c")
	if d := h.Check(t.Context(), r); d.Verdict != host.Error || !strings.Contains(d.Reason, "a retry") {
		t.Errorf("at first: %s %s", d.Verdict, d.Reason)
	}
	if d := h.Check(t.Context(), r); d.Verdict != host.Pass {
		t.Errorf("then: %s %s", d.Verdict, d.Reason)
	}
}
