package jsondoc_test

import (
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

func TestEachScalarOfARunIsMaskedInItsOwnPlace(t *testing.T) {
	long := "77" + strings.Repeat("0", 40)
	for raw, want := range map[string]string{
		`[1,-2.5E+3,true,77,false,5]`:   `[1,-2.5E+3,true,"#",false,5]`,
		`[[1, 2],3 ,null,77]`:           `[[1, 2],3 ,null,"#"]`,
		`[1,` + long + `,2]`:            `[1,"#` + long[2:] + `",2]`,
		`"[1,\n  true, null, 2, 77,3]"`: `"[1,\n  true, null, 2, \"#\",3]"`,
		`{"a":[1,2],"b":77}`:            `{"a":[1,2],"b":"#"}`,
		`77`:                            `"#"`,
	} {
		v, err := jsondoc.Parse([]byte(raw))
		if err != nil {
			t.Fatal(err)
		}
		var b jsondoc.TextBuilder
		b.Add(v, jsondoc.Reading{})
		text := b.Text()
		at := strings.Index(text.String, "77")
		edits, err := text.Mask([]abi.Span{{Start: at, End: at + 2}}, func(_, _ string) string { return "#" })
		if got := string(v.Replace(edits)); err != nil || got != want {
			t.Errorf("%s gave %s and %v, want %s", raw, got, err, want)
		}
	}
}
