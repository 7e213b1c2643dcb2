package match

import (
	"testing"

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
