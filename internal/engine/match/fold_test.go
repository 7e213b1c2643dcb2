package match

import (
	"math"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
)

var foldCases = [][2]string{
	{"ＡＢｃ１，\u3000\u00A0。", "ABc1,  。"},
	{"ﾊﾟｽ ﬁ 𝐀ⓑ ⼈ 𝟏 …", "パス fi Ab 人 1 ..."},
	{"e\u0301 ｅ\u0301 e\u200B\u0301 \u1112\u1161\u11AB a\u0301\u0323", "é é é 한 \u1EA1\u0301"},
	{"\uFEFFa\u200B\u00AD\u202E\uFE0F\U000E0041\u3164\u034F\uFFFDb", "ab"},
	{"a\xff\xe5\x80b\xe5", "ab"},
	{"10² ½ ① H₂O 5㎡ Acme™ ´ \uFDFA", "10² ½ ① H₂O 5㎡ Acme™ ´ \uFDFA"},
	{"\u200B\u0301", "\u0301"},
	{"\x1b[01;31m\x1b[Kａ\x1b[m\x1b(Bb\x1b[0m", "ab"},
	{"\x1b \x1b[ignore \x1b]0;title\a \x1b[3", "\x1b \x1b[ignore \x1b]0;title\a \x1b[3"},
}

func TestFoldGivesOneSpelling(t *testing.T) {
	for _, c := range foldCases {
		if got := Fold(c[0]); got != c[1] {
			t.Errorf("%+q: got %+q, want %+q", c[0], got, c[1])
		}
	}
}

func TestFoldDoesNotAllocateWhenNothingChanges(t *testing.T) {
	for _, s := range []string{"", "plain text", "你好。café 🎉 한국어", "น้ อยู่ हिन्दी q\u0301 ଓଡ଼ିଆ தமிழா"} {
		if n := testing.AllocsPerRun(10, func() { Fold(s) }); n != 0 {
			t.Errorf("%q: %v allocations", s, n)
		}
	}
}

func TestEveryCharacterFoldsOnceAndWithinBounds(t *testing.T) {
	for r := range rune(unicode.MaxRune + 1) {
		s := string(r)
		if got := Fold(s); len(got) > maxGrowth*len(s) || Fold(got) != got {
			t.Errorf("%U: got %+q, then %+q", r, got, Fold(got))
		}
	}
}

func TestLongInvisibleRunsAreRemoved(t *testing.T) {
	run := strings.Repeat("\u200B", 100_000)
	checkMarked(t, "cat", abi.Regex, run+"«c"+run+"at»"+run)
	checkMarked(t, "cat", abi.Words, "a"+run+"«c"+run+"at»"+run+"s")
	if got := Fold(run + "\u0301"); got != "\u0301" {
		t.Errorf("got %+.20q", got)
	}
}

func TestAMatchCoversTheColourCodesWithinItAndNoOthers(t *testing.T) {
	for _, code := range []string{"\x1b[1;31m", strings.Repeat("\x1b[0m", 50_000)} {
		checkMarked(t, "cat", abi.Regex, code+"«c"+code+"at»"+code)
		checkMarked(t, "cat", abi.Words, "a "+code+"«c"+code+"at»"+code+" b")
	}
}

func TestAPatternThatNamesTheEscapeByteStillSeesIt(t *testing.T) {
	checkMarked(t, `\x1b\[\d+m`, abi.Regex, "a«\x1b[31m»b")
	checkMarked(t, `[\x00-\x1f]`, abi.Regex, "a«\x1b»[31mb")
	checkMarked(t, `^[^\x1b]+$`, abi.Regex, "a\x1b[31mb")
}

var foldPieces = []string{
	"a", "e", " ", "好", "，", "ｅ", "ﬁ", "é", "\u0301", "\u0323", "ﾊ", "ﾟ", "\u1112", "\u1161", "\u11AB", "ㅏ", "\u212B", "𝐀",
	"\u200B", "\uFE0F", "\xff",
}

func TestFoldIsNFKCWithoutInvisibleCharacters(t *testing.T) {
	visible := strings.NewReplacer("\u200B", "", "\uFE0F", "", "\xff", "")
	rapid.Check(t, func(t *rapid.T) {
		s := drawText(t, foldPieces...)
		want := norm.NFKC.String(visible.Replace(s))
		if strings.Contains(want, "\u034F") {
			t.Skip("more marks in a row than are normalised together")
		}
		if got := Fold(s); got != want {
			t.Fatalf("%+q: got %+q, want %+q", s, got, want)
		}
	})
}

// checkSpans maps each run of the folded text between spaces back, and folds what it gets again.
func checkSpans(t tester, words, chars *Pattern, s string) {
	boundary := map[int32]bool{int32(len(s)): true}
	for i := range s {
		boundary[int32(i)] = true
	}
	folded, text := Fold(s), NewText(s)
	if !utf8.ValidString(folded) || len(folded) > maxGrowth*len(s) {
		t.Fatalf("%+q folds to %+q", s, folded)
	}
	for _, p := range []*Pattern{words, chars} {
		var end int32
		var again strings.Builder
		for _, r := range find(t, p, text, math.MaxInt) {
			if r.Start < end || r.End <= r.Start || !boundary[r.Start] || !boundary[r.End] {
				t.Fatalf("%+q: bad range %v", s, r)
			}
			first, _ := utf8.DecodeRuneInString(s[r.Start:r.End])
			last, _ := utf8.DecodeLastRuneInString(s[r.Start:r.End])
			if isInvisible(first) || isInvisible(last) {
				t.Fatalf("%+q: %v has an invisible edge", s, r)
			}
			again.WriteString(Fold(s[r.Start:r.End]))
			end = r.End
		}
		if got := again.String(); strings.ReplaceAll(got, " ", "") != strings.ReplaceAll(folded, " ", "") {
			t.Fatalf("%+q: the matches fold to %+q, the text to %+q", s, got, folded)
		}
	}
}

func TestMatchesMapBackToWholeCharacters(t *testing.T) {
	words, chars := mustCompile(t, `[^ ]+`, abi.Regex), mustCompile(t, `(?s).`, abi.Regex)
	rapid.Check(t, func(t *rapid.T) { checkSpans(t, words, chars, drawText(t, foldPieces...)) })
}

func FuzzSpanMapping(f *testing.F) {
	for _, c := range foldCases {
		f.Add(c[0])
	}
	words, chars := mustCompile(f, `[^ ]+`, abi.Regex), mustCompile(f, `(?s).`, abi.Regex)
	f.Fuzz(func(t *testing.T, s string) { checkSpans(t, words, chars, s) })
}
