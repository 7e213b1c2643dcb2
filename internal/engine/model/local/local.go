// Package local answers a guard's questions with an encoder in this process.
//
// [Open] finds a model's files (source.go), shares their weights with any policy that has them loaded (network.go),
// and fits the model to its kind. A text is then cut into overlapping windows of the model's own tokens (window.go),
// and each window takes a core for one pass (cores.go).
package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/encoder"
	"github.com/guardrail/guardrail/internal/engine/model/hub"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

const (
	// defaultTokens is the window of a model that could read more, since attention costs the square of it.
	defaultTokens = 512
	// classifierTokens is less, since one bad sentence is lost among many good ones.
	classifierTokens = 128
)

// Model implements model.Local.
type Model struct {
	*network
	// Source is where the encoder came from. On the hub, its revision is the commit.
	Source model.Source
	// room is how many of a text's tokens fit in a window.
	room int
	// score is a classifier's, pooling an embedding model's, and tags those of one that finds entities.
	score   func(ctx context.Context, ids []int32) (float64, error)
	pooling pooling
	tags    []tag
}

// Open loads the model of a config that has passed its Check.
func Open(ctx context.Context, config model.Config) (*Model, error) {
	at, trained, err := locate(ctx, config.Source, hub.Open)
	if err != nil {
		return nil, err
	}
	m := &Model{Source: at.source}
	if m.network, err = loadNetwork(at, config.BF16); err != nil {
		return nil, at.fault(err)
	}
	switch {
	case trained != nil:
		err = cmp.Or(trained.serves(config), m.fitEmbedding(at, config))
	case config.Kind == model.Embedding:
		err = m.fitEmbedding(at, config)
	case config.Kind == model.Entities:
		err = cmp.Or(m.fitEntities(), m.fitWindow(config, defaultTokens))
	default:
		err = cmp.Or(m.fitClassifier(config.Label), m.fitWindow(config, classifierTokens))
	}
	if err == nil && trained != nil {
		err = m.fitTrained(ctx, trained)
	}
	if err != nil {
		return nil, at.fault(err)
	}
	return m, nil
}

func (m *Model) fitWindow(config model.Config, usual int) error {
	if config.ContextTokens > m.info.MaxTokens {
		return fmt.Errorf(`"context_tokens" can be at most %d for this model`, m.info.MaxTokens)
	}
	before, after := m.tokenizer.Specials()
	m.room = cmp.Or(config.ContextTokens, min(usual, m.info.MaxTokens)) - before - after
	if m.room < minRoom {
		return errors.New("its window has no room for text")
	}
	return nil
}

func (m *Model) fitClassifier(label string) error {
	switch m.info.Head {
	case encoder.HeadToken:
		return errors.New(`it labels tokens, so it needs kind = "entities"`)
	case encoder.HeadNone:
		return errors.New(`it has no classifier; use kind = "embedding", or fit one with guardrail train`)
	}
	index := slices.IndexFunc(m.info.Labels, func(known string) bool { return strings.EqualFold(known, label) })
	if index < 0 {
		return suggest.Unknown("label", label, m.info.Labels)
	}
	m.score = func(ctx context.Context, ids []int32) (float64, error) {
		logits, err := m.encoder.Logits(ctx, ids)
		switch {
		case err != nil:
			return 0, err
		case m.info.MultiLabel:
			return Sigmoid(float64(logits[index])), nil
		}
		return softmax(logits)[index], nil
	}
	return nil
}

// Classify implements model.Local.
func (m *Model) Classify(ctx context.Context, text string) ([]model.Finding, error) {
	tokens, err := m.encode(ctx, text)
	if err != nil {
		return nil, err
	}
	all := windows(len(tokens), m.room)
	findings := make([]model.Finding, len(all))
	err = cores.each(ctx, len(all), func(ctx context.Context, i int) error {
		part := tokens[all[i].start:all[i].end]
		score, err := m.score(ctx, m.tokenizer.Frame(part))
		findings[i] = model.Finding{Score: &score, Start: part[0].Start, End: part[len(part)-1].End}
		return err
	})
	return findings, err
}

// Sigmoid turns a logit into a probability.
func Sigmoid(logit float64) float64 { return 1 / (1 + math.Exp(-logit)) }

func softmax(logits []float32) []float64 {
	shares := make([]float64, len(logits))
	highest, sum := slices.Max(logits), 0.0
	for i, logit := range logits {
		shares[i] = math.Exp(float64(logit - highest))
		sum += shares[i]
	}
	for i := range shares {
		shares[i] /= sum
	}
	return shares
}
