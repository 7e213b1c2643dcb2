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
