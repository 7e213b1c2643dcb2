package scan

import (
	"strings"
	"testing"
)

func TestATextIsPlainOnlyIfNoByteOfItFolds(t *testing.T) {
	for _, size := range []int{32, 33, 70} {
		for at := range size {
			for c := range 256 {
				s := strings.Repeat("\x1a", at) + string([]byte{byte(c)}) + strings.Repeat("\x1c", size-at-1)
				if isPlain(s) == folds(byte(c)) {
					t.Fatalf("%q: isPlain is %t", s, isPlain(s))
				}
			}
		}
	}
}
