package encoder

import (
	"testing"

	"github.com/guardrail/guardrail/internal/testkit/encodertest"
)

func TestEveryFamilyRuns(t *testing.T) {
	for name := range families {
		for _, head := range []string{encodertest.Sequence, encodertest.Token} {
			m, err := Load(encodertest.Files(t, encodertest.Spec{Family: name, Head: head}), Options{})
			if err != nil {
				t.Fatal(name, err)
			}
			if _, err := m.Logits(t.Context(), make([]int32, 150)); err != nil {
				t.Fatal(name, err)
			}
		}
	}
}
