package jsondoc

import (
	"bytes"
	"encoding/json"
	"testing"
)

func TestCompactingAgreesWithEncodingJSON(t *testing.T) {
	for _, raw := range []string{
		`1`, `""`, ` [ 1 , true ] `, "{\r\n\t\"a b\" : \" c \" }", `[ "\\" , " \" " , "\\\" " , "\\\\" ]`, "[ \"<\u2028> \\u0022 \" ]",
	} {
		var want bytes.Buffer
		if err := json.Compact(&want, []byte(raw)); err != nil {
			t.Fatal(err)
		}
		if got := AppendCompact(nil, []byte(raw)); string(got) != want.String() {
			t.Errorf("got %s, want %s", got, &want)
		}
	}
}
