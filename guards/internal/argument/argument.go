// Package argument finds the argument of a tool call that a guard is to judge.
package argument

import (
	"errors"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Find follows a name, or a JSON Pointer if it starts with a slash. The answer is ambiguous if a key on the way
// is there twice or in another letter case, since tools differ in what they read then.
func Find(v jsonview.Value, name string) (found jsonview.Value, ambiguous bool) {
	pointer, isPointer := strings.CutPrefix(name, "/")
	if !isPointer {
		return member(v, name)
	}
	for token := range strings.SplitSeq(pointer, "/") {
		if index, err := strconv.Atoi(token); err == nil && v.Kind() == guard.Array {
			v = item(v, index)
		} else if v, ambiguous = member(v, strings.ReplaceAll(strings.ReplaceAll(token, "~1", "/"), "~0", "~")); ambiguous {
			break
		}
	}
	return v, ambiguous
}

func item(array jsonview.Value, index int) jsonview.Value {
	for v := range array.Items() {
		if index--; index == -1 {
			return v
		}
	}
	return ""
}

func member(object jsonview.Value, name string) (found jsonview.Value, ambiguous bool) {
	alike := 0
	for key, value := range object.Members() {
		if strings.EqualFold(key, name) {
			if alike++; key == name {
				found = value
			}
		}
	}
	return found, alike > 1 || alike == 1 && found == ""
}

// Text returns a string argument of the call being checked, or why it cannot be judged.
// A custom tool takes free text, which is then its one argument.
func Text(req guard.Request, name string, maxBytes int) (string, error) {
	arguments := req.At("/tool/arguments")
	value, ambiguous := Find(jsonview.Of(arguments), name)
	if arguments.Kind() == guard.String && !isBrokenObject(arguments.String()) {
		value = jsonview.Value(guard.Quote(arguments.String()))
	}
	text, fault := value.Text(), ""
	switch {
	case ambiguous:
		fault = "is there in another letter case"
	case value == "":
		fault = "is missing"
	case value.Kind() != guard.String:
		fault = "is not a string"
	case len(text) > maxBytes:
		fault = "is longer than " + strconv.Itoa(maxBytes>>10) + " KiB"
	case strings.Contains(text, "\x00"):
		fault = "holds a NUL character"
	default:
		return text, nil
	}
	return "", errors.New("argument " + strconv.Quote(name) + " " + fault)
}

// isBrokenObject reports whether text was meant as JSON. A tool may mend that, and find an argument in it that no guard saw.
func isBrokenObject(text string) bool {
	rest, opens := strings.CutPrefix(strings.TrimLeft(text, "[\"` \t\r\n"), "{")
	return opens && strings.Contains(rest, ":")
}
