package records_test

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/front/records"
)

func TestSplitting(t *testing.T) {
	for input, want := range map[string]string{
		"":                               "",
		"\uFEFF{}\r\n\r\n \n{\"a\":1}":   `1:{} 4:{"a":1}`,
		"{\n\"a\":1\n}\n\n{\n}":          "1:{\n\"a\":1\n} 5:{\n}",
		"[{},\n {\"a\":[1]}]\n":          `1:{} 2:{"a":[1]}`,
		"{\"m\":[\n{\"a\":1}\n]}":        "1:{\"m\":[\n{\"a\":1}\n]}",
		"{\"m\":[\n{\"a\":1}\n{}":        `1:{"m":[ 2:{"a":1} 3:{}`,
		"nonsense\n{\"a\":\n{}":          `1:nonsense 2:{"a": 3:{}`,
		"[\n{},\n{\"a\":}\n]":            "2:{} 3:{\"a\":}\n]",
		"[\n{}\n{}":                      "2:{} 3:error",
		"\xff\xfe{\x00}\x00\r\x00\n\x00": "1:{}",
		strings.Repeat("x", abi.MaxRequestBytes+3) + "\n{}": "1:error 2:{}",
	} {
		var got []string
		for r := range records.Read(strings.NewReader(input)) {
			if r.Err != nil {
				r.JSON = []byte("error")
			}
			got = append(got, fmt.Sprintf("%d:%s", r.Line, r.JSON))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%.40q: got %.80q, want %q", input, got, want)
		}
	}
}

func TestALineIsYieldedBeforeTheNextArrives(t *testing.T) {
	r, w := io.Pipe()
	go func() { _, _ = io.WriteString(w, "{\"a\":1}\n") }()
	count := 0
	for range records.Read(r) {
		count++
		_ = w.Close()
	}
	if count != 1 {
		t.Errorf("got %d records", count)
	}
}
