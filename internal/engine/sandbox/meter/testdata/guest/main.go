// Command guest is a stock Go guest that links the packages with the largest functions.
package main

import (
	"encoding/json"
	"hash/crc32"
	"net/url"
	"regexp"
	"strings"
	"text/template"
	"unicode"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

func main() {}

var (
	email  = regexp.MustCompile(`[\pL.]+@\w+\.[a-z]{2,}`)
	report = template.Must(template.New("").Parse(`{{range .}}{{.to}} {{.link}};{{end}}`))
	input  = "[" + strings.Repeat(`{"to": "write to zoë@example.com", "link": "https://example.com/a?b=c"},`, 20) + "{}]"
	schema = func() *jsonschema.Schema {
		c := jsonschema.NewCompiler()
		if err := c.AddResource("mem:s", map[string]any{"items": map[string]any{"type": "object"}}); err != nil {
			panic(err)
		}
		return c.MustCompile("mem:s")
	}()
)

//go:wasmexport work
func work(rounds int32) (sum uint32) {
	for range rounds {
		var doc any
		var text strings.Builder
		if json.Unmarshal([]byte(input), &doc) != nil || schema.Validate(doc) != nil || report.Execute(&text, doc) != nil {
			panic("bad input")
		}
		found := strings.Join(email.FindAllString(text.String(), -1), " ")
		sum += crc32.ChecksumIEEE([]byte(url.QueryEscape(strings.Map(unicode.ToUpper, found))))
	}
	return sum
}

//go:wasmexport nest
func nest(depth int32) int32 {
	var doc any
	if json.Unmarshal([]byte(strings.Repeat("[", int(depth))+strings.Repeat("]", int(depth))), &doc) != nil {
		return 0
	}
	return depth
}

//go:wasmexport recurse
func recurse(depth int32) int32 { return down(depth) }

func down(depth int32) int32 {
	if depth == 0 {
		return 0
	}
	return down(depth-1) + 1
}

//go:wasmexport spin
func spin() {
	for {
	}
}
