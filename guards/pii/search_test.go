package pii

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestNothingStartsAtAPlaceThatIsSkipped(t *testing.T) {
	f := &finder{}
	for k := range f.wanted {
		f.wanted[k] = true
	}
	f.phrases.learn(f.wanted[:])
	pieces := []string{
		"a", "n", "B", "F", "0", "2", "3", " ", "-", "_", ":", "%", "%2", "%20", `\`, `\n`, "\x1b[", "\x1b[0m", "\x1b(B", "é", "王", "iban", "IBAN",
		"phone", "Passport", "护照", "202-555-0143", "GB82WEST12345698765432", "2001:db8::1", "kim@example.org", "kim%40example.org", "京A12345",
	}
	random, skipped := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		var text strings.Builder
		for range 5 {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		s := text.String()
		for i := range len(s) {
			if skipToStart(s[:i+1], i) == i {
				continue
			}
			skipped++
			if p, _ := f.phrases.at(s, i); p.label != nil || f.itemAt(s, i).kind != none {
				t.Fatalf("something starts at byte %d of %q", i, s)
			}
		}
	}
	if skipped == 0 {
		t.Error("no place was skipped")
	}
}
