package jsondoc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unsafe"
)

func TestADraftIsIndexedLikeItsJSON(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		d := Draft{JSON: []byte(`{"stage":"output","output":`)}
		var write func(depth int)
		write = func(depth int) {
			switch kind := random.IntN(3 + min(depth, 2)); kind {
			case 0:
				d.JSON = append(d.JSON, []string{"1", `""`, "[]", `{"a":1,"a":2}`}[random.IntN(3+random.IntN(20)/19)]...)
			case 1, 2:
				d.Quote(strings.Repeat("é\"\n", random.IntN(minTrusted/2)) + "\xff"[:random.IntN(2)])
			default:
				d.JSON = append(d.JSON, "[{"[kind-3])
				for i := range random.IntN(4) {
					if i > 0 {
						d.JSON = append(d.JSON, ',')
					}
					if kind == 4 {
						d.JSON = fmt.Appendf(d.JSON, `"%d":`, i)
					}
					write(depth - 1)
				}
				d.JSON = append(d.JSON, "]}"[kind-3])
			}
		}
		write(4)
		d.JSON = append(d.JSON, '}')
		got, err := d.Parse()
		want, wantErr := Parse(d.JSON)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && !sameIndex(got.tree, want.tree) {
			t.Fatalf("%s: got %v, want %v", d.JSON, err, wantErr)
		}
		if output := got.Member("output"); textOf(output, output) != textOf(want.Member("output"), want.Member("output")) {
			t.Fatalf("%s has another text as a draft", d.JSON)
		}
	}
}

func textOf(values ...Value) string {
	var b TextBuilder
	for _, v := range values {
		b.Add(v, Reading{})
	}
	return b.Text().String
}

func TestACallersStringIsItsOwnTextUnlessItHoldsJSON(t *testing.T) {
	long := strings.Repeat("line\n", minTrusted)
	start := long[:len(long)/2]
	if text := textOf(String(start)); text != start || unsafe.StringData(text) != unsafe.StringData(start) {
		t.Error("the string was copied")
	}
	if textOf(String(start), String("more")) != start+"\nmore" || long != strings.Repeat("line\n", minTrusted) {
		t.Error("more text did not go to a copy")
	}
	padding := strings.Repeat(" ", minTrusted)
	if text := textOf(String(`["kim\u0040example.org"]` + padding)); text != `["kim@example.org"]`+padding {
		t.Errorf("got %q", text)
	}
}

func sameIndex(a, b *tree) bool {
	return slices.Equal(a.slots, b.slots) && slices.Equal(a.nodes, b.nodes)
}
