package jsondoc

import (
	"math/rand/v2"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestQuotingAgreesWithTheLibrary(t *testing.T) {
	pieces := []string{"a", "plain words ", "!#[]", "中文", "😀", "\u2028", "\x7f", " ", "\n", "\"", "\\", "\t", "\r", "/", "\x00", "\x1f", "\xff", "\xa2"}
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		s, some := "", pieces[:1+random.IntN(len(pieces))]
		for range random.IntN(12) {
			s += some[random.IntN(len(some))]
		}
		want, _ := jsontext.AppendQuote(nil, s)
		content, _ := jsontext.AppendUnquote(nil, want)
		if got := AppendQuote([]byte("x"), s); string(got) != "x"+string(want) {
			t.Fatalf("%q: got %s, want %s", s, got, want)
		}
		if got := unquote([]byte("x"), want); string(got) != "x"+string(content) {
			t.Fatalf("%s: got %q, want %q", want, got, content)
		}
	}
}
