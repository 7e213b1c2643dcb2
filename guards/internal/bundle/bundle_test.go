package bundle_test

import (
	"bytes"
	"crypto/sha256"
	"testing"

	"github.com/guardrail/guardrail/guards/internal/bundle"
)

func TestOnlyAModuleThatWasPackedIsFound(t *testing.T) {
	modules := [][]byte{[]byte("first"), bytes.Repeat([]byte("second"), 1000), []byte("third")}
	packed, err := bundle.Pack(modules)
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range modules {
		if got, err := bundle.Find(packed, sha256.Sum256(want)); err != nil || !bytes.Equal(got, want) {
			t.Errorf("got %.10q, %v; want %.10q", got, err, want)
		}
	}
	if got, err := bundle.Find(packed, sha256.Sum256([]byte("fourth"))); err == nil {
		t.Errorf("another digest found %.10q", got)
	}
	if got, err := bundle.Find(packed[:len(packed)/2], sha256.Sum256(modules[2])); err == nil {
		t.Errorf("half a bundle gave %.10q", got)
	}
}
