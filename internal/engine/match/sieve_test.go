package match

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
)

// checkSieve expects each pattern to find through the sieve what it finds alone, and returns the number of matches.
func checkSieve(t tester, sieve *Sieve, patterns []*Pattern, s string) (matches int) {
	t.Helper()
	text := NewText(s)
	for i, p := range patterns {
		want := find(t, p, NewText(s), math.MaxInt)
		for _, limit := range []int{1, 3, math.MaxInt} {
			got, err := p.Find(context.Background(), text, sieve, limit, time.Time{})
			if err != nil || !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Fatalf("pattern %d in %.300q, limit %d: got %.20v, %v; want %.20v", i, s, limit, got, err, want)
			}
		}
		matches += len(want)
	}
	return matches
}

// drawLongText is sometimes long enough for walks abreast.
func drawLongText(t *rapid.T, pieces ...string) string {
	var b strings.Builder
	for range rapid.SampledFrom([]int{1, 1, 6}).Draw(t, "parts") {
		b.WriteString(drawText(t, pieces...))
		b.WriteString(strings.Repeat("~", rapid.IntRange(0, 40).Draw(t, "padding")))
	}
	return b.String()
}

func TestASieveChangesNoMatchOfAnExpression(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		patterns := []*Pattern{mustCompile(t, "(?i)k[^a]{9,12}7", abi.Regex), mustCompile(t, `\bＡ|(?:a|\b)+1`, abi.Exact)}
		for range rapid.SampledFrom([]int{1, 3, lanes + 2}).Draw(t, "patterns") {
			source, _ := drawExpr(t, 3)
			patterns = append(patterns, mustCompile(t, source, rapid.SampledFrom([]abi.Syntax{abi.Regex, abi.Exact}).Draw(t, "syntax")))
		}
		sieve := NewSieve(patterns)
		pieces := []string{"_", "a", "b", "abc", "aab", "A", "Ａ", "\u200b", "好", "一", "é", "É", "🎉", " ", "\n", "1", "7", "-", "\u212A", "\uFFFD"}
		for range 4 {
			checkSieve(t, sieve, patterns, drawLongText(t, pieces...))
		}
		checkSieve(t, sieve, patterns, drawLongText(t, append(pieces, "\xff", "\xe5\xa5", "\xed\xa0\x80")...))
	})
}

func TestASieveChangesNoMatchOfAList(t *testing.T) {
	pieces := []string{"a", "b", "ab", "B", "ababab", "i", "İ", "ı", "σ", "ς", "é", "É", "Ａ", "好", "不", "1", "_", "-", "'", "’", " ", " ", "\t", "\u2028"}
	entry := rapid.Map(rapid.SliceOfN(rapid.SampledFrom(pieces), 1, 5), func(parts []string) string { return strings.Join(parts, "") })
	rapid.Check(t, func(t *rapid.T) {
		entries := append(rapid.SliceOfN(entry, 1, 8).Draw(t, "entries"), "ab ab")
		patterns := []*Pattern{mustCompile(t, strings.Join(entries, "\n"), abi.Words), mustCompile(t, `\d-`, abi.Regex)}
		sieve := NewSieve(patterns)
		for range 4 {
			checkSieve(t, sieve, patterns, drawLongText(t, slices.Concat(pieces, entries, []string{"\n", strings.Repeat(" ", scoutDepth)})...))
		}
		checkSieve(t, sieve, patterns, drawLongText(t, slices.Concat(pieces, entries, []string{"\u200b", "\u00ad"})...))
	})
}

func TestAnInvisibleCharacterAddsCandidatesOnlyNearItself(t *testing.T) {
	widest := strings.Repeat("𐐨", scoutDepth-2) + "s"
	patterns := []*Pattern{mustCompile(t, "ship\ninternal use only\n"+widest, abi.Words)}
	sieve, prose := NewSieve(patterns), strings.Repeat("plain words, ＡＢ. ", 20)
	s := prose + "a\u200bship, " + widest + "\u200ba, internal use only\u200ba " + prose
	if got := checkSieve(t, sieve, patterns, s); got != 3 {
		t.Errorf("%d matches", got)
	}
	text := NewText(s)
	if _, err := patterns[0].Find(t.Context(), text, sieve, 1, time.Time{}); err != nil {
		t.Fatal(err)
	}
	folded := len(Fold(prose))
	if first := text.folded.survey.candidatesOf(0).next(0, folded); first < folded/2 || first == folded {
		t.Errorf("the first candidate is at %d, and the first gap just after %d", first, folded)
	}
}

func TestAListsAlphabetHasJustTheCharactersOfEachKey(t *testing.T) {
	for r := range unicode.MaxRune {
		key := keyOf(r)
		if key == r && unicode.SimpleFold(r) == r {
			continue
		}
		set := charactersOf(key)
		if !slices.Contains(set, r) || slices.ContainsFunc(set, func(other rune) bool { return keyOf(other) != key }) {
			t.Errorf("%U has the key %U, whose characters are given as %U", r, key, set)
		}
	}
}

func TestASieveFindsAMatchAtEveryPlaceAroundItsSeams(t *testing.T) {
	patterns := []*Pattern{mustCompile(t, `\b好\d{12}\b|x$`, abi.Regex), mustCompile(t, "internal use only", abi.Words)}
	sieve := NewSieve(patterns)
	const needle = "a好123456789012 internal use only "
	for _, seam := range []int{surveyStride / 4, surveyStride} {
		for before := range len(needle) + 1 {
			s := strings.Repeat(" ", seam-before) + needle + strings.Repeat(" ", surveyStride-seam) + "x"
			if got := checkSieve(t, sieve, patterns, s); got != 3 {
				t.Fatalf("%d bytes before %d: %d matches", before, seam, got)
			}
		}
	}
}

func TestASieveSparesItsMembersACleanText(t *testing.T) {
	patterns := []*Pattern{mustCompile(t, `\d{5}`, abi.Regex), mustCompile(t, `\w@\w`, abi.Exact), mustCompile(t, "ship\norder", abi.Words)}
	sieve := NewSieve(patterns)
	text := NewText("@ops shipped 1234 orders")
	for i, p := range patterns {
		if _, err := p.Find(t.Context(), text, sieve, 1, time.Time{}); err != nil || text.searches != nil {
			t.Errorf("pattern %d searched by itself: %v", i, err)
		}
	}
}

func TestASieveLeavesToRE2WhatWouldTakeItLong(t *testing.T) {
	for source, s := range map[string]string{
		`[a-z]+@`:    strings.Repeat("a", 1<<20) + " b@",
		`\d+`:        "1 " + strings.Repeat("2", 2*maxCredit) + " 3",
		`a[ab]{30}c`: strings.Join(wordList(1<<11, "ab", 64, 64), "") + strings.Repeat("a", 31) + "c",
	} {
		patterns := []*Pattern{mustCompile(t, source, abi.Regex)}
		if checkSieve(t, NewSieve(patterns), patterns, s) == 0 {
			t.Errorf("%s found nothing", source)
		}
	}
}

func TestASieveIsSafeForConcurrentUseWhileItFillsUp(t *testing.T) {
	patterns := []*Pattern{mustCompile(t, `a.{9}!|b.{9}#|好.{9}%|c.{9}&`, abi.Regex)}
	sieve := NewSieve(patterns)
	first := sieve.currentScout()
	first.room = 1 << 20
	var searches sync.WaitGroup
	for texts := range slices.Chunk(wordList(16, "abc好d", 1000, 1000), 4) {
		searches.Go(func() {
			for _, s := range texts {
				got, err := patterns[0].Find(t.Context(), NewText(s+"a123456789!"), sieve, 2, time.Time{})
				if err != nil || len(got) != 1 || int(got[0].Start) != len(s) {
					t.Errorf("got %v, %v", got, err)
				}
			}
		})
	}
	searches.Wait()
	if sieve.currentScout() == first {
		t.Error("the scout was never replaced")
	}
}

func TestASurveyThatRanOutOfTimeCanGoOn(t *testing.T) {
	p, text := mustCompile(t, `\d`, abi.Exact), NewText(strings.Repeat("a", 3*surveyStride)+"1")
	sieve := NewSieve([]*Pattern{p})
	if _, err := p.Find(t.Context(), text, sieve, 1, time.Unix(1, 0)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	if got, err := p.Find(t.Context(), text, sieve, 1, time.Time{}); err != nil || len(got) != 1 {
		t.Errorf("got %v, %v", got, err)
	}
}
