package pii

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestEachLabelFindsItsExample(t *testing.T) {
	for _, l := range labels {
		g := guardtest.Configure(t, Setup, `{"types": ["`+names[l.kind]+`"]}`)
		scantest.Check(t, g, strings.ToUpper(names[l.kind]), l.example)
	}
}

func TestALabelOfATypeThatIsLeftOutHidesNothing(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"types": ["phone"]}`), "PHONE", "NHS number «999 200 0018»", "My name is Ana Ruiz")
}

func TestAllowedNamesAndEncodedAddressesPass(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"allow": ["张三", "Ana Ruiz", "@example.org"]}`)
	scantest.Check(t, g, "", "姓名：张三，姓名：«李四»", "My name is ANA RUIZ", "kim%40example.org «kim%40example.net»")
}
