package match

import (
	"context"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/abi"
)

const latin = "abcdefghijklmnopqrstuvwxyz"

// tester is what testing.T, testing.B and rapid.T share.
type tester interface {
	Helper()
	Fatalf(format string, args ...any)
}

func mustCompile(t tester, source string, syntax abi.Syntax) *Pattern {
	t.Helper()
	p, err := Compile(source, syntax, Budget{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return p
}

func find(t tester, p *Pattern, text *Text, limit int) []Range {
	t.Helper()
	found, err := p.Find(context.Background(), text, nil, limit, time.Time{})
	if err != nil {
		t.Fatalf("%v", err)
	}
	return found
}

// checkMarked compiles source and expects to find exactly what want has between « and ».
func checkMarked(t *testing.T, source string, syntax abi.Syntax, want string) {
	t.Helper()
	text := strings.NewReplacer("«", "", "»", "").Replace(want)
	got, end := "", int32(0)
	for _, r := range find(t, mustCompile(t, source, syntax), NewText(text), math.MaxInt) {
		got += text[end:r.Start] + "«" + text[r.Start:r.End] + "»"
		end = r.End
	}
	if got += text[end:]; got != want {
		t.Errorf("%q: got %q, want %q", source, got, want)
	}
}

// wordList returns n words of lo to hi letters, the same on every run.
func wordList(n int, alphabet string, lo, hi int) []string {
	letters, random := []rune(alphabet), rand.New(rand.NewPCG(1, 2))
	words := make([]string, n)
	for i := range words {
		word := make([]rune, lo+random.IntN(hi-lo+1))
		for j := range word {
			word[j] = letters[random.IntN(len(letters))]
		}
		words[i] = string(word)
	}
	return words
}
