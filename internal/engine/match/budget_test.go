package match

import (
	"errors"
	"math"
	"runtime"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/quota"
)

var errFull = errors.New("full")

func TestBudgetsShareAQuotaUntilTheirPatternsAreFreed(t *testing.T) {
	shared := quota.New(nil, 24<<20, errFull)
	list := strings.Repeat("word\n", 300_000)
	compile := func() (*Pattern, error) {
		return Compile(list, abi.Words, NewBudget(shared, 64<<20, errors.New("its own is full")))
	}
	first, err := compile()
	if err != nil {
		t.Fatal(err)
	}
	if _, err := compile(); !errors.Is(err, errFull) {
		t.Errorf("beside the first: %v", err)
	}
	runtime.KeepAlive(first)
	if _, err := compile(); err != nil {
		t.Errorf("after the first: %v", err)
	}
}

func TestEveryProgramFitsWithNoRoomForACache(t *testing.T) {
	for _, source := range []string{
		`a`, `\pL{50}`, `(?i)\bпароль ключ ǅ ſk\b`, `(?i)k{500}`, `.{900}`, `[^a]{900}`, `\b[\x{81}-\x{10FFFE}]{900}`, `\p{Han}+密码\S{200}`,
	} {
		p, err := Compile(source, abi.Exact, Budget{caches: quota.New(nil, 0, errFull)})
		if err != nil {
			t.Fatal(err)
		}
		for v := range variants {
			if _, err := p.original.(*regex).program(v); err != nil {
				t.Errorf("%s, variant %d: %.100v", source, v, err)
			}
		}
		if got := find(t, p, NewText(strings.Repeat("!", 2*maxWindow)+"a"), math.MaxInt); source == "a" && len(got) != 1 {
			t.Errorf("got %v", got)
		}
	}
}

// A patientPayer proceeds so many times.
type patientPayer struct{ steps int }

func (*patientPayer) Hold(int) error { return nil }

func (p *patientPayer) Proceed() error {
	p.steps--
	if p.steps < 0 {
		return errFull
	}
	return nil
}

func TestFoldIntoAgreesWithFold(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"e", "好", "\u0301", "\u200b", "㌃", "１", "\x1b[0m", "\xff", "𝐀", "ᄀ", "ᅡ", "😀"})
	rapid.Check(t, func(t *rapid.T) {
		padding := strings.Repeat("x", pieceStride-rapid.IntRange(0, 20).Draw(t, "gap"))
		s := strings.Repeat(padding+strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(t, "pieces"), ""), 2)
		want := Fold(s)
		buf := make([]byte, len(want))
		if n, err := FoldInto(buf, s, &patientPayer{math.MaxInt}); err != nil || n != len(want) || string(buf) != want {
			t.Fatalf("got %d bytes, %v; want %d", n, err, len(want))
		}
	})
}

func TestFoldIntoStopsWhenItsPayerDoes(t *testing.T) {
	if _, err := FoldInto(nil, strings.Repeat("㌃", 1<<16), &patientPayer{3}); !errors.Is(err, errFull) {
		t.Errorf("got %v", err)
	}
}

func TestAPatternHoldsNoMoreThanItsWeight(t *testing.T) {
	heap := func() int {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int(stats.HeapAlloc)
	}
	words := wordList(3000, "abcdefgh", 6, 9)
	for _, c := range []struct {
		source string
		syntax abi.Syntax
	}{
		{strings.Repeat(strings.Repeat("(", 400)+"a"+strings.Repeat(")", 400), 100), abi.Regex},
		{strings.Repeat("[a-h][1-8]x?", 3000), abi.Regex},
		{strings.Repeat(`(?i:\pL)`, 40), abi.Regex},
		{"(?i)" + strings.Join(words, "|"), abi.Regex},
		{strings.Join(words, "\n"), abi.Words},
	} {
		const noise = 64 << 10
		before := heap()
		p, err := Compile(c.source, c.syntax, Budget{}.Lazily())
		if err != nil {
			t.Fatal(err)
		}
		if held := heap() - before; held > p.Weight()+noise {
			t.Errorf("%.20q holds %d bytes, but weighs %d", c.source, held, p.Weight())
		}
	}
}

func TestALazyPatternIsBuiltByItsFirstSearch(t *testing.T) {
	p, err := Compile(`b+`, abi.Exact, Budget{}.Lazily())
	if err != nil || p.original.(*regex).programs[0].Load() != nil {
		t.Fatalf("it was built already, or %v", err)
	}
	if got := find(t, p, NewText("abb"), 1); len(got) != 1 || got[0] != (Range{1, 3}) {
		t.Errorf("got %v", got)
	}
}
