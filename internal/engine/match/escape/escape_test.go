package escape

import (
	"strings"
	"testing"
)

func TestACodeIsKnownFromEitherEnd(t *testing.T) {
	for _, code := range []string{"[m", "[0m", "[01;31m", "[38;2;255;128;0;48;2;0;0;0m", "[4:3m", "[K", "[2J", "[1A", "[?2004h", "(B"} {
		code = "\x1b" + code
		if got := Len(code + "more"); got != len(code) {
			t.Errorf("Len(%q) = %d", code, got)
		}
		for n := 1; n <= len(code); n++ {
			if got := Start("ab" + code[:n]); got != 2 {
				t.Errorf("Start of %q = %d, want 2", code[:n], got)
			}
		}
		if text := code + "ab"; Start(text) != len(text) {
			t.Errorf("%q is taken to end in a code", text)
		}
	}
}

func TestTextCannotHideInACode(t *testing.T) {
	for _, text := range []string{
		"", "[", "[31", "[ignore", "[AKIA", "[4242424242424242m", "]0;a title\a", "]8;;https://example.org\x1b\\",
		"[" + strings.Repeat("1;", 40) + "m",
	} {
		if got := Len("\x1b" + text); got != 0 {
			t.Errorf("Len of %q = %d", text, got)
		}
	}
}
