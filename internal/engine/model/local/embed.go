package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/folder"
	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

// These are the files of sentence-transformers. A model without them has its tokens averaged.
const (
	modulesFile  = "modules.json"
	poolingFile  = "1_Pooling/config.json"
	sentenceFile = "sentence_bert_config.json"
	promptsFile  = "config_sentence_transformers.json"
)

var embeddingFiles = []string{modulesFile, poolingFile, sentenceFile, promptsFile}

// pooling is how the states of a text's tokens become one vector.
type pooling int

const (
	meanToken pooling = iota
	firstToken
)

var poolings = map[string]pooling{"mean": meanToken, "mean_tokens": meanToken, "cls": firstToken, "cls_token": firstToken}

func (m *Model) fitEmbedding(at place, config model.Config) (err error) {
	var settings struct {
		MaxTokens int    `json:"max_seq_length"`
		Lowercase bool   `json:"do_lower_case"`
		Prompt    string `json:"default_prompt_name"`
	}
	m.pooling, err = readPooling(at.files)
	err = cmp.Or(err, folder.OptionalJSON(at.files, sentenceFile, &settings), folder.OptionalJSON(at.files, promptsFile, &settings))
	switch {
	case err != nil:
		return err
	case settings.Lowercase:
		return fmt.Errorf(`%s: "do_lower_case" is not supported`, sentenceFile)
	case settings.Prompt != "":
		return fmt.Errorf(`%s: "default_prompt_name" is not supported`, promptsFile)
	}
	return m.fitWindow(config, min(cmp.Or(settings.MaxTokens, defaultTokens), defaultTokens))
}

func readPooling(files fs.FS) (pooling, error) {
	var modules []struct {
		Type string `json:"type"`
		Path string `json:"path"`
	}
	if err := folder.OptionalJSON(files, modulesFile, &modules); err != nil || modules == nil {
		return meanToken, err
	}
	for _, module := range modules {
		class := module.Type[strings.LastIndex(module.Type, ".")+1:]
		usual := class == "Transformer" && module.Path == "" || class == "Pooling" && module.Path == "1_Pooling"
		if !usual && class != "Normalize" {
			return 0, fmt.Errorf("%s: the module %.60q in %.60q is not supported", modulesFile, class, module.Path)
		}
	}
	var options map[string]any
	if err := folder.JSON(files, poolingFile, &options); err != nil {
		return 0, err
	}
	mode := poolingMode(options)
	chosen, known := poolings[mode]
	if !known {
		return 0, fmt.Errorf("%s: pooling by %.60q is not supported", poolingFile, mode)
	}
	return chosen, nil
}

// poolingMode reads a mode's name, or the flag for each that older files have.
func poolingMode(options map[string]any) string {
	if mode := options["pooling_mode"]; mode != nil {
		return strings.Trim(fmt.Sprint(mode), "[]")
	}
	var modes []string
	for _, key := range slices.Sorted(maps.Keys(options)) {
		if mode, isMode := strings.CutPrefix(key, "pooling_mode_"); isMode && options[key] == true {
			modes = append(modes, mode)
		}
	}
	return strings.Join(modes, " ")
}

// vector returns the unit vector of one window.
func (m *Model) vector(ctx context.Context, ids []int32) ([]float32, error) {
	states, err := m.encoder.Hidden(ctx, ids)
	if err != nil {
		return nil, err
	}
	if m.pooling == firstToken {
		states = states[:m.info.Hidden]
	}
	return Direction(slices.Collect(slices.Chunk(states, m.info.Hidden)))
}

// Direction returns the unit vector of a sum.
func Direction(vectors [][]float32) ([]float32, error) {
	sum := make([]float32, len(vectors[0]))
	for _, v := range vectors {
		for i, x := range v {
			sum[i] += x
		}
	}
	length := math.Sqrt(dot(sum, sum))
	if length == 0 || math.IsInf(length, 0) {
		return nil, errors.New("it gave a vector without a direction; its weights may be damaged")
	}
	for i := range sum {
		sum[i] /= float32(length)
	}
	return sum, nil
}

func dot(a, b []float32) (sum float64) {
	for i, x := range a {
		sum += float64(x) * float64(b[i])
	}
	return sum
}

// EmbedWindows hands use the unit vectors of each text's windows, of which there is at least one.
func (m *Model) EmbedWindows(ctx context.Context, texts []string, use func(i int, vectors [][]float32) error) error {
	return cores.each(ctx, len(texts), func(ctx context.Context, i int) error {
		tokens, err := m.tokenizer.Encode(texts[i])
		if err != nil {
			return err
		}
		vectors, err := m.vectors(ctx, tokens)
		if err != nil {
			return err
		}
		return use(i, vectors)
	})
}

func (m *Model) vectors(ctx context.Context, tokens []tokenizer.Token) (vectors [][]float32, err error) {
	all := windows(len(tokens), m.room)
	if all == nil {
		all = []window{{}}
	}
	for _, w := range all {
		v, err := m.vector(ctx, m.tokenizer.Frame(tokens[w.start:w.end]))
		if err != nil {
			return nil, err
		}
		vectors = append(vectors, v)
	}
	return vectors, nil
}

// Embed implements model.Local.
func (m *Model) Embed(ctx context.Context, texts []string, use func(i int, v []float32) error) error {
	return m.EmbedWindows(ctx, texts, func(i int, vectors [][]float32) error {
		v, err := Direction(vectors)
		if err != nil {
			return err
		}
		return use(i, v)
	})
}
