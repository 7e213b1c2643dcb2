package mcp

import (
	"bytes"
	"encoding/base64"
	"errors"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// blobs are the base64 contents of the resources in a value, in order.
type blobs []blob

type blob struct {
	encoded jsondoc.Value
	// text is empty for a binary file.
	text string
}

func blobsIn(v jsondoc.Value) (all blobs) {
	for _, encoded := range findBlobs(v, nil) {
		all = append(all, blob{encoded, decodeBlob(encoded.Str())})
	}
	return all
}

func findBlobs(v jsondoc.Value, found []jsondoc.Value) []jsondoc.Value {
	if b := v.Member("blob"); b.Kind() == abi.String && v.Member("uri").IsSet() {
		found = append(found, b)
	}
	for item := range v.Items() {
		found = findBlobs(item, found)
	}
	for _, member := range v.Members() {
		found = findBlobs(member, found)
	}
	return found
}

var standardAlphabet = strings.NewReplacer("-", "+", "_", "/", "=", "")

// decodeBlob takes the URL alphabet and missing padding too, as clients do. What is not base64 is read as it is.
func decodeBlob(encoded string) string {
	data, err := base64.RawStdEncoding.DecodeString(standardAlphabet.Replace(encoded))
	switch {
	case err != nil:
		return encoded
	case utf8.Valid(data):
		return string(data)
	}
	text := ""
	if bytes.IndexByte(data, 0) < 0 {
		// Text in an older encoding still has its keys and its English in ASCII.
		text = strings.ToValidUTF8(string(data), "\uFFFD")
	}
	if len(encoded) <= longestKey {
		// A key can look like base64.
		text += "\n" + encoded
	}
	return text
}

const longestKey = 256

// opened returns the value with each blob as its text.
func (all blobs) opened(v jsondoc.Value) jsondoc.Value {
	var edits []jsondoc.Replacement
	for _, b := range all {
		edits = append(edits, jsondoc.Replacement{Old: b.encoded, New: jsondoc.Quote(b.text)})
	}
	return v.Edited(edits)
}

// closed undoes opened, after masking.
func (all blobs) closed(v jsondoc.Value) (jsondoc.Value, error) {
	texts := findBlobs(v, nil)
	if len(texts) != len(all) {
		return v, errors.New("a mask broke the form of a resource")
	}
	var edits []jsondoc.Replacement
	for i, text := range texts {
		encoded := all[i].encoded.JSON()
		if text.Str() != all[i].text {
			encoded = jsondoc.Quote(base64.StdEncoding.EncodeToString(text.Bytes()))
		}
		edits = append(edits, jsondoc.Replacement{Old: text, New: encoded})
	}
	return v.Edited(edits), nil
}
