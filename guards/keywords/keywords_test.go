package keywords

import (
	"testing"

	"github.com/guardrail/guardrail/guards/internal/scan/scantest"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestWholeWordsAreMarkedInAnyCaseOrWidth(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"words": ["moonquill", "launch date", "机密", "c++"]}`), "KEYWORD",
		"«Moonquill» and «MOONQUILL»", "«ｍｏｏｎ\u200bquill»", "the «launch\n  date»", "这是«机密»文件", "项目«moonquill»启动", "in «C++».",
		"moonquills, honeymoonquill, launch")
}

func TestAWordInsideAnExceptionPasses(t *testing.T) {
	config := `{"words": ["大麻", "pot", "机密"], "except": ["大麻烦", "pot roast", "加拿大麻省", "手机密码"]}`
	scantest.Check(t, guardtest.Configure(t, Setup, config), "KEYWORD",
		"这是个大麻烦", "«大麻»是个大麻烦，别碰«大麻»", "大麻烦«大麻»大麻烦", "a POT\n roast, and «pot»", "«pot» roasted", "手机密码是«机密»", "大\u200b麻烦")
}

func TestAnExceptionMustHoldTheWholeWord(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"words": ["大麻"], "except": ["麻烦"]}`), "KEYWORD", "«大麻»烦")
}

func TestTheReachCoversTheLongestException(t *testing.T) {
	g := guardtest.Configure(t, Setup, `{"words": ["pot"], "except": ["a slow pot roast"]}`)
	_, longest, err := readPhrases([]string{"a slow pot roast"}, "except")
	if err != nil || longest != 16 {
		t.Fatalf("longest = %d, %v", longest, err)
	}
	scantest.CheckReach(t, g, longest+1, 100, []string{" a slow pot roast ", " pot ", " a pot roast "})
}

func TestTheReasonNamesThePlaceAndNotTheWord(t *testing.T) {
	if got := guardtest.Configure(t, Setup, `{"words": ["moonquill"]}`).Input("moonquill"); got.Reason != "keyword in message 1" {
		t.Errorf("reason %q", got.Reason)
	}
}

func TestAnEmptyListPassesAndABlankWordIsRefused(t *testing.T) {
	scantest.Check(t, guardtest.Configure(t, Setup, `{"words": []}`), "", "anything")
	if _, err := guardtest.TryConfigure(t, Setup, `{"words": ["a", " \u200b"]}`); err == nil {
		t.Error("a blank word was accepted")
	}
}
