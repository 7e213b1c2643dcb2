package jsonschema

import (
	"encoding/json"
	"errors"
	"strconv"
	"strings"
)

// Limits, which keep a check within the guard's memory and time.
const (
	maxValues = 250_000
	maxDepth  = 100
	// maxDigits bounds a number's length and its exponent, since numbers are compared exactly.
	maxDigits = 1000
)

// These complete a sentence. The decoder's own errors would quote the text.
var (
	errNotJSON   = errors.New("is not JSON")
	errMore      = errors.New("has more text after its JSON")
	errDuplicate = errors.New("has an object with the same key twice")
	errValues    = errors.New("has more than " + strconv.Itoa(maxValues) + " JSON values")
	errDepth     = errors.New("is nested more than " + strconv.Itoa(maxDepth) + " deep")
	errNumber    = errors.New("has a number of more than " + strconv.Itoa(maxDigits) + " digits")
)

const blank = " \t\r\n\uFEFF"

// unfenced returns what is inside a code fence that ends the text, or else the text.
// Words may introduce the fence, unless they could be taken for JSON themselves.
func unfenced(text string) string {
	text = strings.Trim(text, blank)
	for _, fence := range [...]string{"```", "~~~"} {
		before, inside, found := strings.Cut(text, fence)
		if !found || strings.ContainsAny(before, "{[") || strings.HasPrefix(before, `"`) {
			continue
		}
		inside = strings.TrimLeft(inside, fence[:1]+" ")
		if len(inside) >= 4 && strings.EqualFold(inside[:4], "json") {
			inside = inside[4:]
		}
		if strings.HasSuffix(inside, fence) {
			inside = strings.TrimRight(inside, fence[:1])
		}
		return inside
	}
	return text
}

// parse reads exactly one JSON value. It refuses a repeated key, of which parsers keep different copies.
func parse(text string) (value any, err error) {
	text = strings.Trim(text, blank)
	members, err := measure(text)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	switch {
	case decoder.Decode(&value) != nil:
		return nil, errNotJSON
	case decoder.InputOffset() < int64(len(text)):
		return nil, errMore
	case countMembers(value) != members:
		return nil, errDuplicate
	}
	return value, nil
}

// measure holds the first value in text against the limits, and counts the members of its objects.
func measure(text string) (members int, err error) {
	depth, values := 0, 1
	for i := 0; i < len(text) && (i == 0 || depth > 0); i++ {
		switch c := text[i]; c {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			if depth, values = depth+1, values+1; depth > maxDepth {
				return 0, errDepth
			}
		case '}', ']':
			depth--
		case ':':
			members++
		case ',':
			values++
		case '-', '0', '1', '2', '3', '4', '5', '6', '7', '8', '9':
			length := len(text[i:]) - len(strings.TrimLeft(text[i:], "0123456789+-.eE"))
			if isHuge(text[i : i+length]) {
				return 0, errNumber
			}
			i += length - 1
		}
		if values > maxValues {
			return 0, errValues
		}
	}
	return members, nil
}

func isHuge(number string) bool {
	exponent := 0
	if e := strings.IndexAny(number, "eE"); e >= 0 {
		exponent, _ = strconv.Atoi(number[e+1:]) // out of range, it is the largest int
	}
	return len(number) > maxDigits || exponent > maxDigits || exponent < -maxDigits
}

func countMembers(value any) (n int) {
	switch value := value.(type) {
	case map[string]any:
		for _, member := range value {
			n += 1 + countMembers(member)
		}
	case []any:
		for _, item := range value {
			n += countMembers(item)
		}
	}
	return n
}
