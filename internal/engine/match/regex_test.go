package match

import (
	"errors"
	"flag"
	"math"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
)

func TestMain(m *testing.M) {
	// Defaults only: -rapid.seed=0 on the command line explores.
	if err := errors.Join(flag.Set("rapid.seed", "1"), flag.Set("rapid.checks", "500"),
		flag.Set("rapid.nofailfile", "true")); err != nil {
		panic(err)
	}
	os.Exit(m.Run())
}

func TestPatternsAreFoldedLikeTheText(t *testing.T) {
	for _, c := range [][2]string{
		{`密码：\d+`, "«密码：１２3» «密码:4»"},
		{`（内部）`, "«（内部）» «(内部)» 内部"},
		{`[，。！]`, "好«，»好«。»好«！»«,»"},
		{`[０-９]+`, "«１２3» a"},
		{`[^，]+`, "«甲»，«乙»,«丙»"},
		{`好[…！]`, "«好…» 好."},
		{`[\x{4e00}-\x{9fa5}，]+`, "«你好，世界» abc"},
		{`\p{Han}+`, "a«你\u200B好»，b"},
		{`[\x{1F000}-\x{1FAFF}]`, "ABC «🎉» «🄰»"},
		{`\p{So}`, "ABC abc (1) «©» «Ⓐ»"},
		{`[\x{3000}-\x{303F}]`, "a b«。»«\u3000»"},
		{`café`, "«cafe\u0301» «café» cafe"},
		{"cafe\u0301+|cafex", "«caféé»"},
		{`(?i)και`, "«ΚΑΙ» «και»"},
		{`cat`, "CAT \u200B«c\u200Ba\u00ADt»\u200B «ⓒ𝐚ｔ»"},
		{`\d+`, "«10»² «1»½ ①«138»"},
		{`f|i`, "«ﬁ»«i»"},
		{`^a|b$|\bc\b`, "\u200B«a»a «ｃ» ｃc b«b»\u200B"},
		{`x*`, "«»好«x»，«»"},
		{`\B`, "«»好«»好a"},
	} {
		checkMarked(t, c[0], abi.Regex, c[1])
	}
}

func TestAPatternCanNameInvisibleCharacters(t *testing.T) {
	for _, c := range [][2]string{
		{`\x{200B}`, "a«\u200B»b"},
		{`\x{200B}`, "plain，text"},
		{`a\x{200B}b`, "ab «a\u200Bb»"},
		{`[\x{E0000}-\x{E007F}]+`, "hi«\U000E0041\U000E0042»"},
		{`\p{Cf}`, "a«\u202E»b"},
		{`\p{C}`, "a«\u202E»b"},
		{`[^\x00-\x7F]`, "a«\u200B»b«，»«é»"},
		{`cat|\x{200B}`, "«ｃa\u200Bt» «\u200B» «cat»"},
		{`^[^\x{200B}]*$`, "a\u200Bb"},
		{`^\P{Cf}*$`, "«ab»"},
		{`^\P{Cf}*$`, "a\u200Db"},
		{`\x{301}`, "e«\u0301»"},
	} {
		checkMarked(t, c[0], abi.Regex, c[1])
	}
}

func TestExactFoldsNothing(t *testing.T) {
	checkMarked(t, `cat|，`, abi.Exact, "ｃａｔ c\u200Bat «cat»,«，»\xff")
	checkMarked(t, `(?i)mask`, abi.Exact, "«maſ\u212A»")
}

func TestARefusalQuotesThePatternAndTheCause(t *testing.T) {
	for _, c := range []struct {
		source string
		syntax abi.Syntax
		want   string
	}{
		{`(abc`, abi.Regex, "pattern `(abc`: missing closing )"},
		{`a(?=b)`, abi.Exact, "unsupported Perl syntax: `(?=`"},
		{"a\xff", abi.Regex, "invalid UTF-8"},
		{strings.Repeat("a", maxRegexBytes+1), abi.Regex, "a…`: it has 131073 bytes"},
		{`\pL{1000}`, abi.Regex, "too large"},
		{strings.Repeat(`.{1000}`, 100), abi.Exact, "too large"},
		{strings.Repeat(`(?i)[b-\x{10000}]`, maxUnicodeRanges+1), abi.Regex, "501 Unicode classes"},
		{" \n\u200B\n", abi.Words, "no word"},
		{"a\n" + strings.Repeat("b", maxWordRunes+1), abi.Words, "line 2"},
		{strings.Repeat("a\n", maxWordsBytes), abi.Words, "the limit is"},
		{"a", 9, "unknown syntax"},
	} {
		_, err := Compile(c.source, c.syntax, Budget{})
		if err == nil || !strings.Contains(err.Error(), c.want) || len(err.Error()) > 300 {
			t.Errorf("%.20q: got %v, want %q", c.source, err, c.want)
		}
	}
}

// drawExpr draws an expression, and says whether it can match nothing. It never loops over such a one, where RE2 and
// regexp may rank the matches differently.
func drawExpr(t *rapid.T, depth int) (expr string, nullable bool) {
	switch kind := rapid.IntRange(0, min(depth*3, 6)).Draw(t, "kind"); kind {
	case 0:
		return rapid.SampledFrom([]string{
			"a", "b", "ab", "abc", "aab", "好", "é", " ", "1", "-", `\d`, `\s`, `\w`, `\S`, ".", "(?s:.)", "[ab]", "[^a]",
			"(?i:AB)", "(?i:É)", `\p{Han}`, `\n`,
		}).Draw(t, "atom"), false
	case 1:
		return rapid.SampledFrom([]string{"", "^", "$", `\b`, `\B`, "(?m:^)", "(?m:$)"}).Draw(t, "assertion"), true
	case 2:
		a, nullA := drawExpr(t, depth-1)
		b, nullB := drawExpr(t, depth-1)
		return "(" + a + "|" + b + ")", nullA || nullB
	case 3:
		a, null := drawExpr(t, depth-1)
		op := "?"
		if !null {
			op = rapid.SampledFrom([]string{"*", "+", "?", "*?", "+?", "??", "{2}", "{0,2}", "{2,}", "{5}", "{1,3}?"}).Draw(t, "op")
		}
		return "(?:" + a + ")" + op, op[0] == '*' || op[0] == '?' || op == "{0,2}"
	default:
		a, nullA := drawExpr(t, depth-1)
		b, nullB := drawExpr(t, depth-1)
		return a + b, nullA && nullB
	}
}

func drawText(t *rapid.T, pieces ...string) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), rapid.IntRange(0, 20).Draw(t, "least"), 40).Draw(t, "text"), "")
}

// Windows, the index, the fallback and growing limits are all ways to save time: none may change an answer.
func TestRegexAgreesWithGoRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source, _ := drawExpr(t, 4)
		oracle := regexp.MustCompile(source)
		p := mustCompile(t, source, rapid.SampledFrom([]abi.Syntax{abi.Regex, abi.Exact}).Draw(t, "syntax"))
		x, ok := p.folded.(*regex)
		if !ok {
			x = p.original.(*regex)
		}
		for range 8 {
			s := drawText(t, "a", "a", "b", "ab", "abc", "A", "B", "好", "é", "É", "🎉", " ", "\n", "1", "7", "-")
			var want []Range
			for _, m := range oracle.FindAllStringIndex(s, -1) {
				want = append(want, Range{int32(m[0]), int32(m[1])})
			}
			x.window = rapid.SampledFrom([]int{4, 5, 9, maxWindow}).Draw(t, "window")
			x.steps = rapid.SampledFrom([]int{1, inlineWork / 8, maxWork / 12, maxWork}).Draw(t, "steps")
			text := NewText(s)
			for _, limit := range []int{1, 2, 1, 5, math.MaxInt} {
				if got := find(t, p, text, limit); !slices.Equal(got, want[:min(limit, len(want))]) {
					t.Fatalf("%q in %q, limit %d: got %v, want %v", source, s, limit, got, want)
				}
			}
		}
	})
}

func TestTheIndexRulesOutOrdinaryPatterns(t *testing.T) {
	text := &view{text: "On 14 March we ignored the typo, and shipped. 今天忽略了它。"}
	for _, source := range []string{
		`[\w.]+@[\w.]+`, `\d{3}-\d{4}`, `(?i)ignore\s+(?:all|any).{0,20}instructions`, `ghp_\w{36}|AKIA\w{16}`, `忽略.{0,8}指令`,
	} {
		if !mustCompile(t, source, abi.Regex).folded.rulesOut(text) {
			t.Errorf("%s would be searched for", source)
		}
	}
}

func TestAMatchMayBeLongerThanAWindow(t *testing.T) {
	s := strings.Repeat("好，", 9000) + "BEGIN" + strings.Repeat("x\n", 200_000) + "END END"
	got := find(t, mustCompile(t, `(?s)\bBEGIN.*?END`, abi.Regex), NewText(s), 9)
	if want := []Range{{54000, int32(len(s) - 4)}}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestLargeAndDeepPatternsWork(t *testing.T) {
	words := wordList(3000, latin, 5, 9)
	s := strings.Repeat("- ", 20_000) + words[1234]
	for _, source := range []string{
		`(?i)\b(?:` + strings.Join(words, "|") + `)\b`,
		strings.Repeat("(?:0|1?", 300) + words[1234] + strings.Repeat(")", 300),
	} {
		if got := find(t, mustCompile(t, source, abi.Regex), NewText(s), 9); len(got) != 1 || got[0].Start != 40_000 {
			t.Errorf("%.20s: got %v", source, got)
		}
	}
}
