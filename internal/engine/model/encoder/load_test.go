package encoder

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
	"github.com/guardrail/guardrail/internal/testkit/encodertest"
)

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

// withConfig changes config.json after the tensors are made.
func withConfig(t *testing.T, s spec, changes string) fstest.MapFS {
	files := encodertest.Files(t, s)
	var config, changed map[string]json.RawMessage
	err := errors.Join(json.Unmarshal(files[ConfigFile].Data, &config), json.Unmarshal([]byte("{"+changes+"}"), &changed))
	if err != nil {
		t.Fatal(err)
	}
	maps.Copy(config, changed)
	files[ConfigFile].Data, err = json.Marshal(config)
	if err != nil {
		t.Fatal(err)
	}
	return files
}

func TestInfoDescribesTheModel(t *testing.T) {
	usual := []string{"negative", "positive"}
	for _, c := range []struct {
		spec    spec
		changes string
		want    Info
	}{
		{spec{}, ``, Info{MaxTokens: 160}},
		{spec{}, `"classifier_activation": false, "embedding_size": "unused"`, Info{MaxTokens: 160}},
		{spec{Head: tokenHead}, `"architectures": ["BertForMaskedLM"]`, Info{MaxTokens: 160}},
		{spec{Family: "roberta", Head: tokenHead}, ``, Info{MaxTokens: 160, Head: HeadToken, Labels: usual}},
		{spec{Family: "modernbert"}, `"max_position_embeddings": 100000`, Info{MaxTokens: 8192}},
		{spec{Head: sequenceHead}, `"id2label": null`, Info{MaxTokens: 160, Head: HeadSequence, Labels: []string{"LABEL_0", "LABEL_1"}}},
		{spec{Head: sequenceHead, MultiLabel: true}, ``, Info{MaxTokens: 160, Head: HeadSequence, Labels: usual, MultiLabel: true}},
		{spec{Head: sequenceHead, Labels: usual[:1]}, ``, Info{MaxTokens: 160, Head: HeadSequence, Labels: usual[:1], MultiLabel: true}},
	} {
		m, err := Load(withConfig(t, c.spec, c.changes), Options{})
		if err != nil {
			t.Fatal(err)
		}
		c.want.Hidden, c.want.Vocabulary = 32, 100
		if !reflect.DeepEqual(m.Info(), c.want) {
			t.Errorf("got %+v, want %+v", m.Info(), c.want)
		}
	}
}

// The error must name the first key of each change.
var refusedChanges = map[string][]string{
	"bert": {
		`"model_type": "gpt2"`, `"model_type": null`, `"hidden_act": "relu"`, `"position_embedding_type": "alibi"`,
		`"is_decoder": true`, `"add_cross_attention": true`, `"pruned_heads": {"0": [1]}`,
		`"quantization_config": {"bits": 4}`, `"auto_map": {"AutoModel": "own.Model"}`, `"problem_type": "regression"`,
		`"hidden_size": 0`, `"hidden_size": "32"`, `"hidden_size": 4611686018427387904`, `"intermediate_size": -1`,
		`"num_hidden_layers": 1000000`, `"num_attention_heads": 0`, `"num_attention_heads": 5`, `"vocab_size": null`,
		`"max_position_embeddings": 0`, `"type_vocab_size": 0`, `"layer_norm_eps": -1`,
		`"id2label": {"0": "a", "7": "b"}`, `"id2label": {"a": "b"}`, `"num_labels": -1, "id2label": null`,
	},
	"roberta": {`"pad_token_id": null`, `"pad_token_id": -2`, `"pad_token_id": 161`},
	"deberta-v2": {
		`"relative_attention": false`, `"pos_att_type": "c2p"`, `"pos_att_type": null`, `"norm_rel_ebd": "rms"`,
		`"position_buckets": 1`, `"position_buckets": 100000`, `"max_relative_positions": 21`,
		`"embedding_size": 16`, `"attention_head_size": 8`, `"pooler_hidden_size": 8`, `"pooler_hidden_act": "relu"`,
		`"conv_kernel_size": 2`, `"conv_groups": 2, "conv_kernel_size": 3`, `"conv_act": "relu", "conv_kernel_size": 3`,
	},
	"modernbert": {
		`"hidden_activation": "silu"`, `"classifier_activation": "silu"`, `"classifier_pooling": "max"`, `"norm_eps": 0`,
		`"local_attention": -1`, `"global_attn_every_n_layers": 0`, `"num_attention_heads": 32`, `"rope_scaling": {"factor": 2}`,
		`"layer_types": ["full_attention"]`, `"layer_types": ["full_attention", "linear"]`, `"global_rope_theta": -1`,
		`"rope_parameters": {"full_attention": {"rope_type": "yarn"}}`, `"rope_parameters": {"rope_type": "yarn"}`,
		`"rope_parameters": {"sliding_attention": {"rope_theta": -1}}`,
		`"rope_parameters": {"full_attention": {"partial_rotary_factor": 0.5}}`,
	},
}

func TestAnOptionThatIsWrongOrNotImplementedFailsByName(t *testing.T) {
	for family, all := range refusedChanges {
		for _, changes := range all {
			_, err := Load(withConfig(t, spec{Family: family, Head: sequenceHead}, changes), Options{})
			wantError(t, err, ConfigFile+": ", strings.Split(changes, `"`)[1])
		}
	}
}

func TestAConfigThatDisagreesWithTheWeightsFailsByTensor(t *testing.T) {
	for changes, tensor := range map[string]string{
		`"vocab_size": 101`:              "word_embeddings",
		`"hidden_size": 64`:              "word_embeddings",
		`"max_position_embeddings": 512`: "position_embeddings",
		`"intermediate_size": 64`:        "layer.0.intermediate.dense.weight",
		`"num_hidden_layers": 3`:         "layer.2.attention",
		`"id2label": {"0": "only"}`:      "classifier.weight",
	} {
		_, err := Load(withConfig(t, spec{Head: sequenceHead}, changes), Options{})
		wantError(t, err, WeightsFile+": ", tensor)
	}
}

func TestEveryTensorIsCheckedByName(t *testing.T) {
	damages := []func(all tensors, name string){
		func(all tensors, name string) { delete(all, name) },
		func(all tensors, name string) { all[name] = safetensors.Tensor{Shape: []int{1}, Values: []float32{1}} },
		func(all tensors, name string) { all[name].Values[0] = float32(math.NaN()) },
	}
	for _, variant := range []string{"roberta sequence", "deberta options", "modernbert options"} {
		s := variants[variant]
		s.Hidden, s.FeedForward, s.MaxTokens, s.Layers = 4, 4, 8, 2
		var names []string
		s.Edit = func(all tensors) { names = slices.Collect(maps.Keys(all)) }
		loadSpec(t, s, Options{}, kernel.Available()[0])
		for _, name := range names {
			for _, damage := range damages {
				s.Edit = func(all tensors) { damage(all, name) }
				_, err := Load(encodertest.Files(t, s), Options{})
				_, unprefixed, _ := strings.Cut(name, ".")
				wantError(t, err, WeightsFile+": ", unprefixed)
			}
		}
	}
}

func TestAMissingOrTruncatedFileFailsByName(t *testing.T) {
	for _, name := range []string{ConfigFile, WeightsFile} {
		files := encodertest.Files(t, spec{})
		whole := files[name].Data
		for _, length := range []int{0, 5, 100, len(whole) - 1} {
			files[name].Data = whole[:length]
			_, err := Load(files, Options{})
			wantError(t, err, name+": ")
		}
		delete(files, name)
		_, err := Load(files, Options{})
		wantError(t, err, name+": ")
		if !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v is not fs.ErrNotExist", err)
		}
	}
}

// sequentialFS has files that cannot seek, as a zip archive does.
type sequentialFS struct{ fs.FS }

func (s sequentialFS) Open(name string) (fs.File, error) {
	file, err := s.FS.Open(name)
	return struct{ fs.File }{file}, err
}

func TestFilesLoadHoweverTheyAreStored(t *testing.T) {
	want := compute(t, loadSpec(t, spec{}, Options{}, kernel.Available()[0]), someIDs(7))
	edited := encodertest.Files(t, spec{})
	edited[ConfigFile].Data = append([]byte("\ufeff"), bytes.ReplaceAll(edited[ConfigFile].Data, []byte(","), []byte(",\r\n"))...)
	for _, files := range []fs.FS{edited, sequentialFS{encodertest.Files(t, spec{})}} {
		m, err := Load(files, Options{})
		if err != nil {
			t.Fatal(err)
		}
		if !slices.Equal(compute(t, m, someIDs(7)).Hidden, want.Hidden) {
			t.Errorf("%T gives another result", files)
		}
	}
}

// FuzzLoad changes the config over fixed weights. Whatever loads must also run.
func FuzzLoad(f *testing.F) {
	var weights []*fstest.MapFile
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		s := variants[name]
		if s.Hidden != 0 {
			continue
		}
		s.Hidden, s.FeedForward, s.Vocabulary = 8, 8, 4
		files := encodertest.Files(f, s)
		f.Add(files[ConfigFile].Data, uint8(len(weights)))
		weights = append(weights, files[WeightsFile])
	}
	f.Fuzz(func(t *testing.T, config []byte, which uint8) {
		files := fstest.MapFS{ConfigFile: {Data: config}, WeightsFile: weights[int(which)%len(weights)]}
		m, err := Load(files, Options{BF16: which > math.MaxInt8})
		if err != nil {
			return
		}
		ids := make([]int32, min(m.Info().MaxTokens, 170))
		ids[0] = int32(m.Info().Vocabulary - 1)
		if got := compute(t, m, ids); len(got.Hidden) != len(ids)*m.Info().Hidden {
			t.Errorf("got %d values for %d tokens", len(got.Hidden), len(ids))
		}
	})
}
