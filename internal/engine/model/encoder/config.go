package encoder

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// These limits are well above any published encoder. They keep every size far from overflow.
const (
	maxConfigBytes = 4 << 20
	maxHidden      = 4096
	maxFeedForward = 16384
	maxLayers      = 128
	maxVocabulary  = 1 << 21
	maxLabels      = 8192
	maxPositions   = 1 << 20
	// A model with more positions than this is used up to here, since scratch memory grows with the tokens.
	maxTokens = 8192
)

// family is what differs between architectures.
type family struct {
	prefix   string // of the encoder's tensors, in a model that has a head
	defaults string // where transformers' defaults differ from sharedDefaults
	check    func(*config) error
	read     func(*weights, *network)
}

// Sizes have no defaults here, since transformers always writes them.
const sharedDefaults = `{"hidden_act": "gelu", "layer_norm_eps": 1e-12, "type_vocab_size": 2, "num_labels": 2}`

var families = map[string]family{
	"bert":        {"bert.", `{}`, checkBERT, readBERT},
	"roberta":     {"roberta.", `{"pad_token_id": 1}`, checkRoBERTa, readRoBERTa},
	"xlm-roberta": {"roberta.", `{"pad_token_id": 1}`, checkRoBERTa, readRoBERTa},
	"deberta-v2":  {"deberta.", debertaDefaults, checkDeBERTa, readDeBERTa},
	"modernbert":  {"model.", modernDefaults, checkModernBERT, readModernBERT},
}

// config is the keys of config.json that bear on the result.
type config struct {
	Architectures []string `json:"architectures"`

	Hidden      int     `json:"hidden_size"`
	FeedForward int     `json:"intermediate_size"`
	Layers      int     `json:"num_hidden_layers"`
	Heads       int     `json:"num_attention_heads"`
	Vocabulary  int     `json:"vocab_size"`
	Positions   int     `json:"max_position_embeddings"`
	TokenTypes  int     `json:"type_vocab_size"`
	PadID       *int    `json:"pad_token_id"`
	Epsilon     float32 `json:"layer_norm_eps"`
	Activation  string  `json:"hidden_act"`

	PositionType   string         `json:"position_embedding_type"`
	Decoder        bool           `json:"is_decoder"`
	CrossAttention bool           `json:"add_cross_attention"`
	PrunedHeads    map[string]any `json:"pruned_heads"`
	Quantization   map[string]any `json:"quantization_config"`
	CustomCode     map[string]any `json:"auto_map"`

	LabelNames  map[int]string `json:"id2label"`
	LabelCount  int            `json:"num_labels"`
	ProblemType string         `json:"problem_type"`

	// Each is read for its own family alone, since others give some of these keys other meanings.
	debertaConfig `json:"-"`
	modernConfig  `json:"-"`

	family family
	// reservedPositions is the rows of the position table that come before the first token's.
	reservedPositions int
}

func readConfig(files fs.FS) (*config, error) {
	file, err := files.Open(ConfigFile)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := textfile.ReadAll(textfile.NewReader(file), maxConfigBytes)
	if err != nil {
		return nil, err
	}
	return parseConfig(data)
}

func parseConfig(data []byte) (*config, error) {
	var kind struct {
		ModelType string `json:"model_type"`
	}
	if err := json.Unmarshal(data, &kind); err != nil {
		return nil, err
	}
	if err := oneOf("model_type", kind.ModelType, slices.Sorted(maps.Keys(families))...); err != nil {
		return nil, err
	}
	c := &config{family: families[kind.ModelType]}
	for _, layer := range [][]byte{[]byte(sharedDefaults), []byte(c.family.defaults), data} {
		if err := c.unmarshal(layer, kind.ModelType); err != nil {
			return nil, err
		}
	}
	for _, check := range []func(*config) error{checkSizes, checkOptions, checkLabels, c.family.check} {
		if err := check(c); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *config) unmarshal(data []byte, modelType string) error {
	if err := json.Unmarshal(data, c); err != nil {
		return err
	}
	switch modelType {
	case "deberta-v2":
		return json.Unmarshal(data, &c.debertaConfig)
	case "modernbert":
		return json.Unmarshal(data, &c.modernConfig)
	default:
		return nil
	}
}

func checkSizes(c *config) error {
	err := cmp.Or(
		within("hidden_size", c.Hidden, 1, maxHidden),
		within("intermediate_size", c.FeedForward, 1, maxFeedForward),
		within("num_hidden_layers", c.Layers, 1, maxLayers),
		within("num_attention_heads", c.Heads, 1, c.Hidden),
		within("vocab_size", c.Vocabulary, 1, maxVocabulary),
		within("max_position_embeddings", c.Positions, 1, maxPositions),
	)
	if err == nil && c.Hidden%c.Heads != 0 {
		return fmt.Errorf("num_attention_heads is %d, which does not divide hidden_size, %d", c.Heads, c.Hidden)
	}
	return err
}

func checkOptions(c *config) error {
	return cmp.Or(
		refuse("is_decoder", c.Decoder),
		refuse("add_cross_attention", c.CrossAttention),
		refuse("pruned_heads", len(c.PrunedHeads) > 0),
		refuse("quantization_config", len(c.Quantization) > 0),
		refuse("auto_map, for a model with code of its own,", len(c.CustomCode) > 0),
	)
}

func checkLabels(c *config) error {
	if c.head() == HeadNone {
		return nil
	}
	const single = "single_label_classification"
	if err := oneOf("problem_type", cmp.Or(c.ProblemType, single), single, multiLabel); err != nil {
		return err
	}
	if len(c.LabelNames) == 0 {
		return within("num_labels", c.LabelCount, 1, maxLabels)
	}
	for id := range len(c.LabelNames) {
		if _, found := c.LabelNames[id]; !found {
			return fmt.Errorf("id2label has no label %d", id)
		}
	}
	return within("the size of id2label", len(c.LabelNames), 1, maxLabels)
}

const multiLabel = "multi_label_classification"

func (c *config) head() Head {
	for _, name := range c.Architectures {
		switch {
		case strings.HasSuffix(name, "ForSequenceClassification"):
			return HeadSequence
		case strings.HasSuffix(name, "ForTokenClassification"):
			return HeadToken
		}
	}
	return HeadNone
}

func (c *config) labels() []string {
	if c.head() == HeadNone {
		return nil
	}
	labels := make([]string, cmp.Or(len(c.LabelNames), c.LabelCount))
	for id := range labels {
		labels[id] = cmp.Or(c.LabelNames[id], "LABEL_"+strconv.Itoa(id))
	}
	return labels
}

func (c *config) tokens() int {
	return min(c.Positions-c.reservedPositions, maxTokens)
}

func (c *config) headSize() int {
	return c.Hidden / c.Heads
}

func (c *config) info() Info {
	labels := c.labels()
	return Info{
		MaxTokens:  c.tokens(),
		Hidden:     c.Hidden,
		Vocabulary: c.Vocabulary,
		Head:       c.head(),
		Labels:     labels,
		MultiLabel: c.head() == HeadSequence && (c.ProblemType == multiLabel || len(labels) == 1),
	}
}

func within[T int | float32 | float64](key string, value, least, most T) error {
	if value < least || value > most {
		return fmt.Errorf("%s is %v; it must be from %v to %v", key, value, least, most)
	}
	return nil
}

func oneOf(key, value string, implemented ...string) error {
	if !slices.Contains(implemented, value) {
		return fmt.Errorf("%s %.64q is not implemented; choose a model with %s", key, value, strings.Join(implemented, " or "))
	}
	return nil
}

func refuse(option string, used bool) error {
	if used {
		return fmt.Errorf("%s is not implemented; choose another model", option)
	}
	return nil
}
