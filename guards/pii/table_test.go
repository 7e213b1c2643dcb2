package pii

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

var tables = []string{
	"name,phone\n«Ana Example» from the north office,«5550100123»\n«Lee Example» from the south office,«5550100124»\n" +
		"«Kim Example» from the west office,«5550100125»",
	"| Order | Passport no. | Total |\n|---|---|---:|\n" + strings.Repeat("| 10000001 | «X00000001» | 2500001 |\n", 9) + "\n| 1 | X00000001 | 2 |",
	"note;home_phone;qty\r\n" + strings.Repeat("\"one; two\";«5550143»;5550144\r\nnone;;5550144\r\n", 9),
	"工号\t姓名\t住址\n" + strings.Repeat("10000001\t«张三»\t«示例市中山路8号»\n", 9),
	"ID        SSN          ZIP\n" + strings.Repeat("10000001  «536228726»    627040001\n", 9),
	"Mobile\n" + strings.Repeat("«5550143»\n", 20) + "Totals\n5550143",
	"Name | Email\n«Kolby Reese» | none",
	"id,full name\n" + strings.Repeat("1,«Szabina Núñez»\n", 9),
	"| 姓名 | «张三» |\n| 金额 | 12 |\n| 高度 | 3 |",
	"name,size\nHello World,5550143\nRun Tests,5550144",
	"send(name, phone, count)\n" + strings.Repeat("retry(a, b, c)\n", 4) + "retry(a, 5550143, c)",
}

func TestAHeadingAnnouncesItsWholeColumn(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	for _, want := range append(tables, strings.Join(tables, "\n\n"+strings.Repeat("~", 50)+"\n")) {
		if got := scantest.Bracketed(g.Input(scantest.Plain(want))); got != want {
			t.Errorf("\n got %q\nwant %q", got, want)
		}
	}
}

func TestInAnOutputAColumnIsFollowedOnlyWithinTheReach(t *testing.T) {
	g := guardtest.Configure(t, Setup, "")
	scantest.Check(t, g, "PHONE", "id,phone\n"+strings.Repeat("1,«5550143»\n", 8)+strings.Repeat("1,5550143\n", 8))
	scantest.CheckReach(t, g, reach, 200, tables)
}

func TestWholeTablesFollowsAColumnInAnOutputToo(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"whole_tables": true}`), "", tables...)
}

func TestDamagedTablesAreStillJudged(t *testing.T) {
	scantest.CheckDamaged(t, guardtest.Configure(t, Setup, `{"whole_tables": true}`), 2000, tables)
}
