// Package localtest makes tiny models that run in process, each with a tokenizer.
package localtest

import (
	"context"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	_ "github.com/guardrail/guardrail/host/models" // StandIn wraps it
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/testkit/encodertest"
)

// pieces is the vocabulary. Those with a label are what a Tagger responds to.
var pieces = []struct{ text, label string }{
	{"[PAD]", ""}, {"[UNK]", ""}, {"[CLS]", ""}, {"[SEP]", ""}, {"the", ""}, {"met", ""}, {"in", ""}, {".", ""}, {"##son", ""},
	{"ann", "B-PER"}, {"lee", "I-PER"}, {"王", "B-PER"}, {"明", "I-PER"}, {"paris", "B-LOC"}, {"acme", "B-ORG"}, {"french", "B-MISC"},
}

var tags = []string{"O", "B-PER", "I-PER", "B-LOC", "B-ORG", "B-MISC"}

// Files returns an uncased BERT with random weights.
func Files(t testing.TB, spec encodertest.Spec) fstest.MapFS {
	t.Helper()
	var vocabulary strings.Builder
	for _, piece := range pieces {
		vocabulary.WriteString(piece.text + "\n")
	}
	files := encodertest.Files(t, spec)
	files["vocab.txt"] = &fstest.MapFile{Data: []byte(vocabulary.String())}
	return files
}

// Tagger returns a model that knows Ann Lee, 王明, Paris, Acme and French, wherever they stand.
// Its layers add nothing, so each token's state is its embedding, which points at its label.
func Tagger(t testing.TB) fstest.MapFS {
	t.Helper()
	const hidden = 32
	return Files(t, encodertest.Spec{Head: encodertest.Token, Labels: tags, Hidden: hidden, Edit: func(tensors map[string]safetensors.Tensor) {
		for name, tensor := range tensors {
			clear(tensor.Values)
			switch {
			case strings.HasSuffix(name, "LayerNorm.weight"):
				copy(tensor.Values, slices.Repeat([]float32{1}, hidden))
			case strings.HasSuffix(name, "word_embeddings.weight"):
				for id, piece := range pieces {
					tensor.Values[id*hidden+max(0, slices.Index(tags, piece.label))] = 1
				}
			case name == "classifier.weight":
				for label := range tags {
					tensor.Values[label*hidden+label] = 1
				}
			}
		}
	}})
}

// Under returns the files as those of a folder beside a policy.
func Under(folder string, files fstest.MapFS) map[string][]byte {
	all := map[string][]byte{}
	for name, file := range files {
		all[folder+"/"+name] = file.Data
	}
	return all
}

// StandIn gives every model in process tiny weights of its kind, until the test ends. The test cannot be parallel.
func StandIn(t *testing.T) {
	open := optin.Models
	t.Cleanup(func() { optin.Models = open })
	optin.Models = func(ctx context.Context, config model.Config) (model.Local, error) {
		files := Tagger(t)
		if config.Kind == model.Classifier {
			files = Files(t, encodertest.Spec{Head: encodertest.Sequence, Labels: []string{"other", config.Label}})
		}
		config.Source = model.Source{Path: ".", Files: files}
		return open(ctx, config)
	}
}
