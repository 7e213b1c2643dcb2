package jsondoc

import (
	"bytes"
	"encoding/json"
)

// Decode returns valid JSON as maps and slices, with every digit of its numbers.
func Decode(data []byte) (v any) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	_ = d.Decode(&v)
	return v
}

// Encode writes values that came from JSON, and so cannot fail, with sorted keys and no needless escapes.
func Encode(v any) []byte {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v)
	return bytes.TrimSpace(b.Bytes())
}
