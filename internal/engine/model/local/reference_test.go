//go:build realmodels

package local

import (
	"math"
	"slices"
	"testing"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/testkit/reference"
)

func TestFromTextToScoresAndVectorsIsAsInTheReference(t *testing.T) {
	// The reference cuts off what does not fit one window.
	texts := slices.DeleteFunc(reference.Texts(t, 60), func(text string) bool { return len(text) > 120 })
	embedders := []string{"sentence-transformers/all-MiniLM-L6-v2", "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"}
	var want struct {
		Scores  []map[string]float64
		Vectors map[string][][]float32
	}
	reference.Run(t, texts, &want, append([]string{"testdata/reference.py"}, embedders...)...)

	var differences []float64
	toxic := mustOpen(t, model.Config{Kind: model.Classifier, Label: "toxic", Source: model.Source{Hub: "unitary/toxic-bert"}})
	for i, text := range texts {
		found, err := toxic.Classify(t.Context(), text)
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range found {
			differences = append(differences, math.Abs(*f.Score-want.Scores[i]["toxic"]))
		}
	}
	for _, name := range embedders {
		got := make([][]float32, len(texts))
		m := mustOpen(t, model.Config{Kind: model.Embedding, Source: model.Source{Hub: name}})
		if err := m.Embed(t.Context(), texts, func(i int, v []float32) error { got[i] = v; return nil }); err != nil {
			t.Fatal(err)
		}
		wanted := slices.Concat(want.Vectors[name]...)
		for i, x := range slices.Concat(got...) {
			differences = append(differences, math.Abs(float64(x-wanted[i])))
		}
	}
	t.Logf("the largest difference on %d texts is %.1e", len(texts), slices.Max(differences))
	if slices.Max(differences) > 1e-3 {
		t.Fail()
	}
}
