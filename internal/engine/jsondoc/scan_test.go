package jsondoc

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/guardrail/guardrail/abi"
)

// tokens lists a value's scalars and brackets as the index has them.
func tokens(v Value) (all []string) {
	raw := v.JSON()
	if v.Count() < 0 {
		return []string{string(raw)}
	}
	for _, child := range v.children() {
		all = append(all, tokens(Value{v.tree, child})...)
	}
	return append(append([]string{string(raw[:1])}, all...), string(raw[len(raw)-1:]))
}

func tokensOfLibrary(raw []byte) (all []string) {
	d := jsontext.NewDecoder(bytes.NewBuffer(raw), jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true))
	for kind := d.PeekKind(); kind != 0; kind = d.PeekKind() {
		if strings.Contains("{}[]", string(kind)) {
			_, _ = d.ReadToken()
			all = append(all, string(kind))
		} else {
			value, _ := d.ReadValue()
			all = append(all, string(value))
		}
	}
	return all
}

func FuzzTheScannerAgreesWithTheLibrary(f *testing.F) {
	many := ""
	for i := range 2 * longList {
		many += fmt.Sprintf(`"k%d":{"k1":%[1]d},`, i)
	}
	for _, seed := range []string{
		``, ` `, `0`, `-0.5e+10`, `01`, `1.`, `-`, `1e`, `+1`, `tru`, `truex`, `nul`, `NaN`, strings.Repeat("1", 40), `1 2`, "\ufeff1",
		`""`, `"a`, `"a\`, `"\u12`, `"\u12g4"`, `"\ud83d"`, `"\ud83d\ud83d\uDE00\ude00\u4e2d\b\f"`, `"\x"`, "\"a\tb\"", "\"12345678\x1f\"", "\"12345678\x7f\"", `"日本語のテキスト\n\"\\\/"`,
		`[]`, `[ ]`, `[,]`, `[1,]`, `[1 2]`, `[1}`, `{]`, `[[[]]] `, "[1,\f2]", `{}`, `{"a"}`, `{"a":}`, `{a:1}`, `{"a":1,}`, ` { "a" : [ true , null ] } `,
		`{"a":1,"a":2}`, `{"a":1,"b":{"a":1},"\u0061":2}`, `{"\ud800":1,"\ud801":2}`, `{` + many + `"k":1}`, `{` + many + `"k3":1}`, `{` + many + `"k16":1}`,
	} {
		f.Add([]byte(seed), false)
		f.Add([]byte(seed), true)
	}
	f.Fuzz(func(t *testing.T, raw []byte, allowDuplicates bool) {
		v, err := parse(raw, allowDuplicates)
		if errors.Is(err, errTooDeep) {
			return
		}
		valid := jsontext.Value(raw).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(allowDuplicates))
		if want := valid && utf8.Valid(raw); (err == nil) != want {
			t.Fatalf("%q: %v, but the library says valid is %t", raw, err, want)
		}
		if err == nil && fmt.Sprintf("%q", tokens(v)) != fmt.Sprintf("%q", tokensOfLibrary(raw)) {
			t.Fatalf("%q is indexed as %q", raw, tokens(v))
		}
		if err == nil && v.Kind() == abi.String {
			if want, _ := jsontext.AppendUnquote(nil, v.JSON()); v.Str() != string(want) {
				t.Fatalf("%q is read as %q, and by the library as %q", raw, v.Str(), want)
			}
		}
	})
}
