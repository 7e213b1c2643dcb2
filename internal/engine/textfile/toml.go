package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"

	"github.com/BurntSushi/toml"
)

// maxTOMLDepth is checked before parsing, which takes quadratic time in the depth and can overflow the stack.
const maxTOMLDepth = 128

var stringOrComment = regexp.MustCompile(`(?s)"""(?:\\.|[^\\])*?"{3,5}|'''.*?'{3,5}|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*`)

// TOML parses a file's text. An error names its line.
func TOML(text []byte) (values map[string]any, err error) {
	// TOML keeps the line ends of a multi-line string, and a pattern must not depend on the editor.
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n"))
	if tooDeep(text) {
		return nil, fmt.Errorf("nested more than %d levels deep", maxTOMLDepth)
	}
	err = toml.Unmarshal(text, &values)
	if syntax, ok := errors.AsType[toml.ParseError](err); ok {
		err = fmt.Errorf("line %d: %s", syntax.Position.Line, syntax.Message)
	}
	return values, err
}

// TOMLOutline returns text with each comment turned to spaces and each string to quotation marks, so that the
// brackets and commas that remain are syntax. Everything keeps its offset.
func TOMLOutline(text []byte) []byte {
	return stringOrComment.ReplaceAllFunc(text, func(found []byte) []byte {
		if found[0] == '#' {
			return bytes.Repeat([]byte(" "), len(found))
		}
		return bytes.Repeat([]byte(`"`), len(found))
	})
}

// tooDeep counts open brackets, and the dots of the key or value at each level.
func tooDeep(text []byte) bool {
	var outer []int
	depth, dots := 0, 0
	for _, c := range stringOrComment.ReplaceAll(text, nil) {
		switch c {
		case '[', '{':
			outer, depth, dots = append(outer, depth), depth+dots+1, 0
		case ']', '}':
			if last := len(outer) - 1; last >= 0 {
				outer, depth, dots = outer[:last], outer[last], 0
			}
		case '.':
			dots++
		case ',', '\n':
			dots = 0
		}
		if depth+dots > maxTOMLDepth {
			return true
		}
	}
	return false
}
