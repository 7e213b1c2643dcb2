package jsondoc

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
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
				d.Quote(strings.Repeat("é\"\n\xff", random.IntN(minTrusted/2)))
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
	}
}

func sameIndex(a, b *tree) bool {
	return slices.Equal(a.slots, b.slots) && slices.Equal(a.nodes, b.nodes)
}
