package model

import (
	"flag"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func texts() *rapid.Generator[string] {
	run := rapid.Custom(func(t *rapid.T) string {
		unit := rapid.SampledFrom([]string{"word ", "x", "汉", "😀", "\n", " ", ". ", "。", "\uFFFD"}).Draw(t, "unit")
		return strings.Repeat(unit, rapid.IntRange(1, 300).Draw(t, "times"))
	})
	return rapid.Map(rapid.SliceOfN(run, 0, 20), func(runs []string) string { return strings.Join(runs, "") })
}

func TestEveryShortRunLiesWholeInAWindowThatFits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text, size := texts().Draw(t, "text"), rapid.IntRange(80, 3000).Draw(t, "size")
		all := windows(text, size)
		for _, w := range all {
			if w.end-w.start > size || !utf8.ValidString(w.of(text)) {
				t.Fatalf("the window %v is too long or splits a character", w)
			}
		}
		if len(all) > 2*len(text)/size+1 {
			t.Fatalf("%d windows for %d bytes", len(all), len(text))
		}
		for start := range len(text) {
			end := min(start+overlap(size), len(text))
			if !blank(text[start:end]) && !slices.ContainsFunc(all, func(w window) bool { return w.start <= start && end <= w.end }) {
				t.Fatalf("no window holds bytes %d to %d", start, end)
			}
		}
	})
}

func TestSentencesLeaveOutOnlyWhiteSpace(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := texts().Draw(t, "text")
		all, _ := sentences(text, (&Client{room: 250}).split, maxPieces)
		rest := []byte(text)
		for _, w := range all {
			if w.end-w.start > 250 || blank(w.of(text)) {
				t.Fatalf("the piece %v is too long or blank", w)
			}
			copy(rest[w.start:], strings.Repeat(" ", w.end-w.start))
		}
		if !blank(string(rest)) {
			t.Fatalf("left out %q", rest)
		}
	})
}

func TestSentencesEndAtPunctuationButNotInsideNumbers(t *testing.T) {
	const text = "Hi! Is v1.2 at example.org?\r\n你好。多少钱？ok"
	all, _ := sentences(text, (&Client{room: 250}).split, maxPieces)
	var got []string
	for _, w := range all {
		got = append(got, w.of(text))
	}
	if want := []string{"Hi!", "Is v1.2 at example.org?", "你好。", "多少钱？", "ok"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
