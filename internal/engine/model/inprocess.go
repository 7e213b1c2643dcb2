package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// TrainedFile is what guardrail train writes in a model's folder.
const TrainedFile = "guardrail-classifier.json"

// MaxLocalText bounds the text of one call to a model in process, in bytes.
const MaxLocalText = 1 << 20

// Source says where the files of a model that runs in process are: on the hub, or in a folder.
type Source struct {
	Hub      string `json:"hub,omitempty"`
	Revision string `json:"revision,omitempty"`
	Path     string `json:"path,omitempty"`
	// Files holds Path. It is nil for the operating system's.
	Files fs.FS `json:"-"`
}

// InProcess reports whether there is a source.
func (s Source) InProcess() bool { return s.Hub != "" || s.Path != "" }

// Local is a model in this process. Only the methods of its kind are called, from any goroutine.
type Local interface {
	// Classify gives a score and a range for each window of the text.
	Classify(ctx context.Context, text string) ([]Finding, error)
	// Split covers a text with ranges of bytes that each fit the model.
	Split(text string) [][2]int
	// Embed hands each text's unit vector to use, several at once.
	Embed(ctx context.Context, texts []string, use func(i int, v []float32) error) error
	EntityTypes() []string
	Entities(ctx context.Context, text string) ([]Entity, error)
}

// Entity is a name in the text. Its score is how sure the model is that the words are a name of any type.
type Entity struct {
	Start int     `json:"start"`
	End   int     `json:"end"`
	Type  string  `json:"type"`
	Score float64 `json:"score"`
}

// minLocalTokens leaves a window room for a few words.
const minLocalTokens = 16

func (c Config) checkLocal() error {
	forServer := c.Model != "" || c.APIKey != "" || c.Options != nil
	switch {
	case c.URL != "" || c.Hub != "" && c.Path != "":
		return errors.New(`set only one of "hub", "path" and "url"`)
	case !slices.Contains([]string{Classifier, Embedding, Entities}, c.Kind):
		return fmt.Errorf(`a model of kind %q needs "url"; only a classifier, embedding or entities runs in process`, c.Kind)
	case forServer:
		return errors.New(`"model", "api_key_env" and "options" apply only with "url"; the hub's token is HF_TOKEN`)
	case c.Revision != "" && c.Hub == "":
		return errors.New(`"revision" applies only with "hub"`)
	case c.ContextTokens != 0 && c.ContextTokens < minLocalTokens:
		return fmt.Errorf(`"context_tokens" must be at least %d`, minLocalTokens)
	}
	return nil
}

// NewLocal returns a client that asks a model in this process.
func NewLocal(config Config, local Local) *Client {
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	// Its files may have changed since they were last read.
	return &Client{config: config, local: local, room: maxWhole, sum: memo.Begin("local model").Text(rand.Text()).End()}
}

// split covers a text with windows that fit the model.
func (c *Client) split(text string) (all []window) {
	if c.local == nil {
		return windows(text, c.room)
	}
	for _, bounds := range c.local.Split(text) {
		all = append(all, window{bounds[0], bounds[1]})
	}
	return all
}

func (c *Client) classify(ctx context.Context, text string) (Finding, error) {
	if c.local == nil {
		return c.scanBatches(ctx, text, c.predict)
	}
	findings, err := c.local.Classify(ctx, text)
	if err != nil {
		return Finding{}, err
	}
	for i, f := range findings {
		findings[i].Flagged = *f.Score >= 0.5
		findings[i].Category = c.config.Label
	}
	return worst(findings), nil
}

// typeNames gives the labels of the common data sets one spelling.
var typeNames = map[string]string{
	"per": "person", "loc": "location", "gpe": "location", "org": "organization", "organisation": "organization",
}

// EntityType returns the type that a model's label or a policy's word stands for.
func EntityType(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	return cmp.Or(typeNames[name], name)
}

// checkTypes holds the types of a request against those that the model knows.
func (c *Client) checkTypes(types []string) error {
	switch {
	case types == nil:
		return nil
	case c.config.Kind != Entities:
		return fmt.Errorf(`is of kind %q, but finding names needs kind = "entities"`, c.config.Kind)
	case len(types) == 0:
		return errors.New(`"types" is empty, so nothing would be found; leave it out for the default`)
	}
	known := append([]string{defaultTypes}, c.local.EntityTypes()...)
	for _, name := range types {
		if !slices.Contains(known, EntityType(name)) {
			return unknownCategoryError{suggest.Unknown("type", name, known[1:])}
		}
	}
	return nil
}

// defaultTypes stands for every type but "misc", which is mostly words such as "English".
const defaultTypes = "*"

func (c *Client) entities(ctx context.Context, types []string, text string) ([]Entity, error) {
	wanted := map[string]bool{}
	for _, name := range types {
		wanted[EntityType(name)] = true
	}
	found, err := c.local.Entities(ctx, text)
	return slices.DeleteFunc(found, func(e Entity) bool {
		byDefault := wanted[defaultTypes] && e.Type != "misc"
		return !byDefault && !wanted[e.Type]
	}), err
}
