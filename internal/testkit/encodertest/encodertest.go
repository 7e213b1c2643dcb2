// Package encodertest makes tiny encoders with random weights, in the files and under the names that transformers uses.
package encodertest

import (
	"cmp"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
)

// The heads, as the names of architectures end.
const (
	Sequence = "ForSequenceClassification"
	Token    = "ForTokenClassification"
)

// Spec describes a model. The zero value is a BERT with no head.
type Spec struct {
	Family     string   // the model_type: bert, roberta, xlm-roberta, deberta-v2 or modernbert
	Head       string   // Sequence, Token or none
	Labels     []string // negative and positive by default
	MultiLabel bool

	Vocabulary  int // 100 by default
	MaxTokens   int // 160 by default
	Hidden      int // 32 by default, in two heads
	FeedForward int // 48 by default
	Layers      int // 2 by default

	// Config sets further keys of config.json. The tensors follow the options among them, but not the sizes.
	Config map[string]any
	// Edit changes the tensors before they are written.
	Edit func(tensors map[string]safetensors.Tensor)
}

var classes = map[string]string{
	"bert":        "Bert",
	"roberta":     "Roberta",
	"xlm-roberta": "XLMRoberta",
	"deberta-v2":  "DebertaV2",
	"modernbert":  "ModernBert",
}

// Write puts config.json and model.safetensors in a folder that exists. The same spec gives the same weights.
func Write(t testing.TB, folder string, spec Spec) {
	t.Helper()
	for name, file := range Files(t, spec) {
		if err := os.WriteFile(filepath.Join(folder, name), file.Data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

// Files returns what Write writes.
func Files(t testing.TB, spec Spec) fstest.MapFS {
	t.Helper()
	spec = spec.withDefaults()
	config := spec.config()
	tensors := spec.tensors(config)
	if spec.Edit != nil {
		spec.Edit(tensors)
	}
	configFile, err := json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	weightsFile, err := safetensors.Marshal(tensors)
	if err != nil {
		t.Fatal(err)
	}
	return fstest.MapFS{"config.json": {Data: configFile}, "model.safetensors": {Data: weightsFile}}
}

func (s Spec) withDefaults() Spec {
	s.Family = cmp.Or(s.Family, "bert")
	s.Vocabulary = cmp.Or(s.Vocabulary, 100)
	s.MaxTokens = cmp.Or(s.MaxTokens, 160)
	s.Hidden = cmp.Or(s.Hidden, 32)
	s.FeedForward = cmp.Or(s.FeedForward, 48)
	s.Layers = cmp.Or(s.Layers, 2)
	if s.Labels == nil {
		s.Labels = []string{"negative", "positive"}
	}
	return s
}

func (s Spec) isRoBERTa() bool {
	return s.Family == "roberta" || s.Family == "xlm-roberta"
}

func (s Spec) positions() int {
	if s.isRoBERTa() {
		return s.MaxTokens + 2
	}
	return s.MaxTokens
}

func (s Spec) config() map[string]any {
	labels := map[string]string{}
	for id, label := range s.Labels {
		labels[strconv.Itoa(id)] = label
	}
	config := map[string]any{
		"model_type":              s.Family,
		"architectures":           []string{classes[s.Family] + cmp.Or(s.Head, "Model")},
		"vocab_size":              s.Vocabulary,
		"max_position_embeddings": s.positions(),
		"hidden_size":             s.Hidden,
		"intermediate_size":       s.FeedForward,
		"num_hidden_layers":       s.Layers,
		"num_attention_heads":     2,
		"id2label":                labels,
	}
	if s.MultiLabel {
		config["problem_type"] = "multi_label_classification"
	}
	maps.Copy(config, familyOptions[s.Family])
	maps.Copy(config, s.Config)
	return config
}

var familyOptions = map[string]map[string]any{
	"deberta-v2": {
		"relative_attention":    true,
		"pos_att_type":          "p2c|c2p",
		"position_buckets":      40,
		"share_att_key":         true,
		"norm_rel_ebd":          "layer_norm",
		"position_biased_input": false,
	},
	"modernbert": {"local_attention": 16, "pad_token_id": 0},
}
