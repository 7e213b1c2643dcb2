package pii

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func allExamples() (all []string) {
	for _, label := range slices.Sorted(maps.Keys(examples)) {
		all = append(all, examples[label]...)
	}
	return append(all, ordinary...)
}

func TestEachTypeIsMarkedExactly(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	for label, texts := range examples {
		scantest.Check(t, g, label, texts...)
	}
}

func TestOrdinaryNumbersAndCodePass(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, ""), "", ordinary...)
}

func TestDisguisesChangeNothing(t *testing.T) {
	g, random := guardtest.Configure(t, Setup, ""), rand.New(rand.NewPCG(1, 2))
	for _, example := range allExamples() {
		scantest.Check(t, g, "", scantest.Disguise(random, example))
	}
}

func TestALongTextIsMarkedLikeItsParts(t *testing.T) {
	text := strings.Join(allExamples(), "\n"+strings.Repeat("很长，", 8)+"\n")
	scantest.Check(t, guardtest.Configure(t, Setup, ""), "", strings.Repeat(text+"\n"+strings.Repeat("=", 50), 3))
}

func TestEveryIBANIsFoundWhateverItsAccountHolds(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"types": ["iban"]}`)
	for _, account := range []string{"BANK1234ABCDEFGHIJKLMN", "BANKABCDEFGHIJKLMNOPQR", "1234ABCDEFGHIJKLMNOPQR", "12AB34CD56EF78GH90IJ12"} {
		found := 0
		for check := 2; check <= 98; check++ {
			found += len(g.Output("AZ" + string(rune('0'+check/10)) + string(rune('0'+check%10)) + account + "ST").Spans)
		}
		if found != 1 {
			t.Errorf("%s: %d check numbers fit, want 1", account, found)
		}
	}
}

func TestAKeyInJSONIsACue(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	for _, output := range []any{
		map[string]any{"home_phone": 5550143, "id": 5550144, "qty": 5550145},
		`{"home_phone": "5550143", "id": 5550144, "qty": 5550145}`,
	} {
		if got := g.Output(output).Marked(); !slices.Equal(got, []string{"PHONE:5550143"}) {
			t.Errorf("%v: marked %q", output, got)
		}
	}
}

func TestTypesNarrowsTheSearch(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"types": ["phone"]}`), "PHONE",
		"kim@example.org «202-555-0143» 4242 4242 4242 4242", "«13800138000»@example.org", "call 536-22-8726")
}

func TestAllowedValuesPassInAnySpelling(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"allow": ["Help@Example.org", "@example.net", "+1 202 555 0143", "203.0.113.7", "13800138000"]}`)
	scantest.Check(t, g, "", "help@example.ORG «kim@example.org»", "kim@example.net «kim@example.net.example.org»",
		"+1 (202) 555-0143, 202-555-0143, «202-555-0144»", "203.0.113.7 «203.0.11.37»", "+86 138 0013 8000")
}

func TestAConfigThatCannotWorkIsRefused(t *testing.T) {
	for _, config := range []string{`{"types": []}`, `{"types": ["name"]}`, `{"allow": [" "]}`} {
		if _, err := guardtest.TryConfigure(t, Setup, config); err == nil {
			t.Errorf("%s was accepted", config)
		}
	}
}

func TestTheReasonNamesKindsAndAPlace(t *testing.T) {
	got := guardtest.Configure(t, Setup, "").Input("write to kim@example.org or 202-555-0143")
	if want := "email in message 1; also phone"; got.Reason != want {
		t.Errorf("reason %q, want %q", got.Reason, want)
	}
}

func TestMarksDependOnNothingBeyondTheReach(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	scantest.CheckReach(t, g, reach, 200, allExamples())
	scantest.CheckReach(t, g, reach, 100, []string{strings.Repeat("4242 ", 30), "4111 1111 1111 1111 5555 5555 5555 4444", "tel 020 7946 0958"})
}

func TestDamagedTextIsStillJudged(t *testing.T) {
	scantest.CheckDamaged(t, guardtest.Configure(t, Setup, ""), 5000, allExamples())
}
