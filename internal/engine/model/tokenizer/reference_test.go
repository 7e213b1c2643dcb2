//go:build realmodels

package tokenizer_test

import (
	"os"
	"slices"
	"testing"

	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
	"github.com/guardrail/guardrail/internal/testkit/reference"
)

func TestIDsAreTheReferences(t *testing.T) {
	texts := reference.Texts(t, 1000)
	models := []string{
		"unitary/toxic-bert", "dslim/bert-base-NER", "sentence-transformers/all-MiniLM-L6-v2",
		"sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2", "FacebookAI/roberta-base", "FacebookAI/xlm-roberta-base",
		"cross-encoder/nli-deberta-v3-xsmall", "answerdotai/ModernBERT-base",
	}
	var results map[string]struct {
		Folder string
		IDs    [][]int32
	}
	reference.Run(t, texts, &results, append([]string{"testdata/reference.py"}, models...)...)
	for _, name := range models {
		loaded, err := tokenizer.Load(os.DirFS(results[name].Folder))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		same := 0
		for i, text := range texts {
			tokens, err := loaded.Encode(text)
			got, want := loaded.Frame(tokens), results[name].IDs[i]
			if err == nil && slices.Equal(got, want) {
				same++
			} else if i-same < 3 {
				t.Errorf("%s: %+q: %v\n got %v\nwant %v", name, text, err, got, want)
			}
		}
		t.Logf("%s: the same ids on %d of %d texts", name, same, len(texts))
	}
}
