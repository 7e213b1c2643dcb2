package mask_test

import (
	"encoding/hex"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/engine/mask"
)

var restorable = mask.Rule{Template: mask.Restorable, Restore: true}

func setOf(rule mask.Rule, idsAndTexts ...string) *mask.Set {
	s := &mask.Set{}
	for i := 0; i < len(idsAndTexts); i += 2 {
		id := idsAndTexts[i]
		s.Add(mask.Value{Rule: rule, ID: id, Text: idsAndTexts[i+1], Label: "X", Mask: rule.Mask("X", id)})
	}
	return s
}

// A stored key must give the same masks, and open the same envelopes, in every later release.
func TestVersionOneOfTheKeyIsPinned(t *testing.T) {
	stored, _ := hex.DecodeString("01" + strings.Repeat("2a", 32))
	key, err := mask.Stored(stored)
	if err != nil {
		t.Fatal(err)
	}
	if id, envelope := key.ID("acme", "kim@example.org"), key.Envelope("acme", []byte("hi")); id != "4c40e4e9" || envelope != "Z3VhcmRyYWlsASlvzA/s9jcOXyxiq4oOF+bnvMP0bkL4W0g/u+ehXw==" {
		t.Errorf("the id is %s, and the envelope %s", id, envelope)
	}
	stored[0] = 2
	if _, err := mask.Stored(stored); err == nil {
		t.Error("a later version was taken for this one")
	}
}

func TestAnEnvelopeOpensOnlyForItsKeyAndTenant(t *testing.T) {
	key := mask.NewKey([]byte("one"))
	envelope := key.Envelope("acme", []byte("hi"))
	plain, own := key.Open("acme", envelope)
	_, otherTenant := key.Open("other", envelope)
	_, otherKey := mask.NewKey([]byte("two")).Open("acme", envelope)
	if string(plain) != "hi" || !own || otherTenant || otherKey {
		t.Errorf("%q %t %t %t", plain, own, otherTenant, otherKey)
	}
}

func TestRestoring(t *testing.T) {
	s := setOf(restorable, "00000001", "Kim", "00000002", "[X_00000001]'s house", "00000003", "one", "00000003", "other")
	if got := s.Restore("[[X_00000001]] [X_00000002] [X_00000003] [X_00000004]", ""); got != "[Kim] Kim's house [X_00000003] [X_00000004]" {
		t.Errorf("got %s", got)
	}
	some := setOf(mask.Rule{Template: mask.Restorable, Restore: true, Tools: []string{"crm_*"}}, "00000001", "Kim")
	for tool, want := range map[string]string{"": "Kim", "CRM_find": "Kim", "web_search": "[X_00000001]"} {
		if got := some.Restore("[X_00000001]", tool); got != want {
			t.Errorf("%q got %s", tool, got)
		}
	}
}

func TestAValueIsFoundOnlyWhereItIsItself(t *testing.T) {
	s := setOf(restorable, "00000001", "Li", "00000002", "Li Wei", "00000003", "1234", "00000004", "张三", "00000005", "00000001")
	const text = "Li Weil, Li Wei, Lisbon, 12345, no_1234, 找张三吧 [X_00000001] \x1b[KLi\x1b[m \\nLi"
	spans, err := s.Find(text)
	var found []string
	for _, span := range spans {
		found = append(found, text[span.Start:span.End])
	}
	if got := strings.Join(found, "|"); got != "Li|Li Wei|1234|张三|Li|Li" || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestTextThatNearlyRepeatsALongValueIsRefusedQuickly(t *testing.T) {
	s := setOf(restorable, "00000001", strings.Repeat("a ", 1<<16)+"b")
	if _, err := s.Find(strings.Repeat("a ", 1<<17)); err == nil {
		t.Error("it was searched")
	}
}

func TestPartOfAnAddressWasNotGiven(t *testing.T) {
	for text, want := range map[string]bool{
		"i am kim@example.org.": true, "邮箱kim@example.org吧": true, `to:\nkim@example.org`: true, "ＫＩＭ＠example.org": true,
		"mail \x1b[1mkim@example.org\x1b[0m": true, "\x1b[01;31m\x1b[Kkim\x1b[m\x1b[K@example.org": true,
		"jo.kim@example.org": false, "akim@example.org": false, "kim@example.org.cn": false,
	} {
		if got := mask.Given(mask.Comparable(text), []string{"Kim@example.org"})["Kim@example.org"]; got != want {
			t.Errorf("%s: %t", text, got)
		}
	}
}

func TestCodeIsNotTakenForAMask(t *testing.T) {
	s, shapes := setOf(restorable, "3f9a1c2e", "Kim"), mask.Shapes{}.Add(restorable)
	for text, want := range map[string]bool{
		"[X_3f9a1c2e]": true, "X_3F9A1C2E": true, "[X_3f9a1c2]": true, "[x_3f9a1c2f]": true, "[SECRET_0a1b2c3d]": true,
		"rows[MAX_COUNT]": false, "[X_OFFSET]": false, "a[item_deadbeef]": false, "[ISO_8859]": false,
	} {
		if others, live := s.Left(text, shapes); (live || others != nil) != want {
			t.Errorf("%s: %v, %t", text, others, live)
		}
	}
}

func TestAGateNeverCutsAMask(t *testing.T) {
	s, r := setOf(restorable, "00000001", "a", "00000002", "b"), rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		text := ""
		for range 8 {
			text += []string{"[X_00000001]", "[X_00000002]", "[", "[X_0", "好", " "}[r.IntN(6)]
		}
		text += "."
		gate, joined := mask.NewGate(s), ""
		for rest := text; rest != ""; {
			n := min(1+r.IntN(9), len(rest))
			joined += s.Restore(gate.Pass(rest[:n]), "")
			rest = rest[n:]
		}
		if want := s.Restore(text, ""); joined != want {
			t.Fatalf("got %q, want %q", joined, want)
		}
	}
}
