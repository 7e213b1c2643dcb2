package jsondoc

import (
	"bytes"

	"github.com/go-json-experiment/json/jsontext"
)

// Normalised returns JSON with its keys in order and no white space. What cannot be, such as a lone surrogate, stays
// as it was written. Stored approvals are bound to its digest.
func Normalised(raw []byte) []byte {
	normal, err := jsontext.AppendFormat(nil, raw, jsontext.ReorderRawObjects(true))
	if err != nil {
		return raw
	}
	return normal
}

// AppendCompact appends JSON that has been parsed, without the white space between its tokens.
func AppendCompact(dst, raw []byte) []byte {
	copied := 0
	for i := 0; i < len(raw); i++ {
		switch raw[i] {
		case '"':
			i = closingQuote(raw, i)
		case ' ', '\t', '\r', '\n':
			dst, copied = append(dst, raw[copied:i]...), i+1
		}
	}
	return append(dst, raw[copied:]...)
}

// closingQuote returns the place of the quote that ends the string which opens at raw[i].
func closingQuote(raw []byte, i int) int {
	for {
		i += 1 + bytes.IndexByte(raw[i+1:], '"')
		backslashes := 0
		for raw[i-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return i
		}
	}
}
