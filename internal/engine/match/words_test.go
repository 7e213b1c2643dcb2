package match

import (
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/abi"
)

func TestWordsAreFoundAsAReaderWouldSeeThem(t *testing.T) {
	for _, c := range [][2]string{
		{"cat", "education cats caté cate\u0301 cat5 bobcat"},
		{"cat", "我的«cat»很好, «cat»'s «CAT» «ＣＡＴ» my_«cat» «cat»"},
		{"cat", "«c\u200Bat» a\u200B«cat» «cat»\u200Bs，a\u200B«ｃat» edu\u00ADcat\u00ADion"},
		{"C++\n.env\n$100", "«c++»17 abc++ app«.env» .envy US«$100» $1000"},
		{"DROP  TABLE", "«drop\n \u3000\u2028table» droptable"},
		{"привет\nοδός\ncafé", "«ПРИВЕТ» приветы «ΟΔΌΣ» «CAFE\u0301»"},
		{"don't", "«don’t»"},
		{"acme", "«Acme»™ «acme»²"},
		{"内部代号\nパス\nแมว\n비밀", "这个«内部代号»别 «ﾊﾟｽ»ワード มี«แมว»ดำ «비밀»은"},
		{"cat\ncat food", "«cat» foods, «cat food»"},
		{"ab c\nc d", "xab «c d», «ab c d»"},
		{"内部代号\n代号计划", "«内部代号计划»«内部代号»"},
		{"\n \r\ncat\r\n\n", "a «cat»"},
		{"cat", ""},
	} {
		checkMarked(t, c[0], abi.Words, c[1])
	}
}

func TestWordsAgreeWithTryingEachEverywhere(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		list := rapid.SliceOfN(rapid.StringMatching(`[abé好+]( ?[abé好+]){0,2}`), 1, 6).Draw(t, "list")
		s := drawText(t, "a", "b", "é", "好", "+", "a ", "b ", "好 ")
		splits := func(i int) bool {
			before, _ := utf8.DecodeLastRuneInString(s[:i])
			after, _ := utf8.DecodeRuneInString(s[i:])
			return strings.ContainsRune("abé", before) && strings.ContainsRune("abé", after)
		}
		var want []Range
		for i := range s {
			for _, word := range list {
				end := i + len(word)
				if !strings.HasPrefix(s[i:], word) || splits(i) || splits(end) {
					continue
				}
				if n := len(want) - 1; n >= 0 && int(want[n].End) > i {
					want[n].End = max(want[n].End, int32(end))
				} else {
					want = append(want, Range{int32(i), int32(end)})
				}
			}
		}
		p, text := mustCompile(t, strings.ToUpper(strings.Join(list, "\n")), abi.Words), NewText(s)
		for _, limit := range []int{1, 2, math.MaxInt} {
			if got := find(t, p, text, limit); !slices.Equal(got, want[:min(limit, len(want))]) {
				t.Fatalf("%q in %q, limit %d: got %v, want %v", list, s, limit, got, want)
			}
		}
	})
}

func TestAListMayHaveAHundredThousandWords(t *testing.T) {
	list := wordList(100_000, latin, 6, 14)
	p := mustCompile(t, strings.Join(list, "\n"), abi.Words)
	if got := len(find(t, p, NewText(strings.Join(list, "，")), math.MaxInt)); got != len(list) {
		t.Errorf("found %d", got)
	}
}
