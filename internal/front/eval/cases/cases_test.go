package cases_test

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval/cases"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// outcomes runs a file of cases against a guard that objects to two lines, and returns each one's place, failures and notes.
func outcomes(t *testing.T, keys, file string) (all []string) {
	t.Helper()
	twoLines := host.WithGuard("lines", func(_ context.Context, s host.Subject) (host.Result, error) {
		if s.Text() == "break" {
			return host.Result{}, errors.New("broke")
		}
		return host.Result{Block: s.Text() == "a\nb", Reason: "two lines"}, nil
	})
	h := hosttest.Load(t, "[[input]]\nguard = 'lines'\ntimeout = '1m'\n"+keys, nil, append(cases.Options(), twoLines)...)
	read, err := cases.Read("f", strings.NewReader(file))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range read {
		r := c.Run(t.Context(), h)
		all = append(all, strings.Join(slices.Concat([]string{r.Place()}, r.Failures, r.Notes), " "))
	}
	return all
}

func TestAFileFromWindowsMeansTheSame(t *testing.T) {
	got := outcomes(t, "", "\uFEFF[[case]]\r\ntext = '''a\r\nb'''\r\nwant = 'Block'\r\n\r\n[[case]]\r\ntext = 'a'\r\nwant = 'block'\r\n")
	if want := []string{"f:1", "f:6 got pass, want block"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestACaseGetsNoLineRatherThanAWrongOne(t *testing.T) {
	for _, file := range []string{"case = [{ text = 'a', want = 'pass' }]", "[[case]]\ntext = '''\n[[case]]\n'''\nwant = 'pass'"} {
		if got := outcomes(t, "", file); !slices.Equal(got, []string{"f"}) {
			t.Errorf("%q: got %q", file, got)
		}
	}
}

func TestGuardAndReasonMustMatchTheFinding(t *testing.T) {
	for keys, verdict := range map[string]string{"": "block", "action = 'ask'": "ask", "action = 'log'": "pass", "background = true": "pass"} {
		one := "[[case]]\ntext = \"a\\nb\"\nwant = '" + verdict + "'\n"
		got := outcomes(t, keys, one+"guard = 'lines'\nreason = 'two'\n"+one+"guard = 'other'\n"+one+"reason = 'three'\n")
		want := []string{
			"f:1", "f:6 got " + verdict + ` (lines: two lines), want guard "other"`,
			"f:10 got " + verdict + ` (lines: two lines), want a reason with "three"`,
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", keys, got, want)
		}
	}
}

func TestAPassThatIsOwedToAFailedGuardSaysSo(t *testing.T) {
	got := outcomes(t, "on_error = 'pass'", "[[case]]\ntext = 'break'\nwant = 'pass'")
	if want := []string{"f:1 guard lines failed, and the request went on: broke"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
