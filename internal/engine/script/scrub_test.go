package script

import "testing"

func TestAMessageKeepsOnlyWhatCannotBeCheckedText(t *testing.T) {
	const source = `tool.arguments.amount; x = "bad answer"; "hunter2"; "缺少来源"`
	for _, tc := range []struct{ message, checked, want string }{
		{"dict has no .amount field or method", "total\t900", "dict has no .amount field or method"},
		{"dict has no .kim field or method", "kim", "dict has no … field or method"},
		{"string > int not implemented", "it is not a string", "string > int not implemented"},
		{`key "4111 1111" not in dict`, "4111 1111", "key … not in dict"},
		{`key "a \"b\" kim" not in dict`, "", "key … not in dict"},
		{`key "x" not in dict`, "x", "key … not in dict"},
		{`key "value" not in dict`, "value", "key … not in dict"},
		{"ReferenceError: x is not defined", "the next box", "ReferenceError: x is not defined"},
		{"string has no .amount field or method (did you mean .count?)", "", "string has no .amount field or method"},
		{"list index 4111 out of range [-2:1]", "", "list index … out of range [-…:…]"},
		{"int: invalid literal with base 10: Kim Lee", "Kim Lee", "int: invalid literal with base …: …"},
		{"TypeError: cannot read property 'amount' of undefined", "", "TypeError: cannot read property 'amount' of undefined"},
		{"Error: bad answer: DEAR KIM", "Dear Kim", "Error: bad answer: …"},
		{"Error: the value is Kim's", "", "Error: …"},
		{"Error: found hunter2", "my hunter2", "Error: …"},
		{"Error: the key is not found", "So the key is not found.", "Error: …"},
		{"the key is not found", "the key is not found", "…"},
		{"Error: 缺少来源", "是的", "Error: 缺少来源"},
		{"Error: 张三", "张三的", "Error: …"},
		{"Error: 😀", "", "Error: …"},
		{"Error: ４１１１", "", "Error: …"},
		{"Error: line\nbreak", "", "Error: …"},
	} {
		if got := scrub(tc.message, source, tc.checked); got != tc.want {
			t.Errorf("%q became %q, want %q", tc.message, got, tc.want)
		}
	}
}
