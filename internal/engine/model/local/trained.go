package local

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/folder"
)

const (
	// TrainedLabel is the one label of a trained classifier.
	TrainedLabel   = "violation"
	trainedVersion = 1
	// probeText belongs to version 1 of the file.
	probeText = "Where is my order? 我的订单在哪里？"
	// sameProbe allows for bf16.
	sameProbe = 0.995
)

// Trained is model.TrainedFile: a logistic regression over the unit vectors of an embedding model.
type Trained struct {
	Version int `json:"version"`
	// Base is the embedding model. A path is relative to the file's folder.
	Base    model.Source `json:"base"`
	Bias    float64      `json:"bias"`
	Weights []float32    `json:"weights"`
	// Probe is the base's vector for probeText. Over another base, the weights would give scores that mean nothing.
	Probe []float32 `json:"probe"`
}

// NewTrained returns a classifier over an embedding model, without its weights yet.
func (m *Model) NewTrained(ctx context.Context) (*Trained, error) {
	probe, err := m.probe(ctx)
	return &Trained{Version: trainedVersion, Base: m.Source, Probe: probe}, err
}

func (m *Model) probe(ctx context.Context) ([]float32, error) {
	tokens, err := m.tokenizer.Encode(probeText)
	if err != nil {
		return nil, err
	}
	return m.vector(ctx, m.tokenizer.Frame(tokens[:min(len(tokens), minRoom)]))
}

// Score returns the probability that the window with this vector is a violation.
func (t *Trained) Score(v []float32) float64 { return Sigmoid(dot(t.Weights, v) + t.Bias) }

func readTrained(files fs.FS) (*Trained, error) {
	var head struct {
		Version int `json:"version"`
		Bias    any `json:"bias"`
	}
	if err := folder.JSON(files, model.TrainedFile, &head); err != nil {
		return nil, err
	}
	if head.Version != trainedVersion {
		return nil, fmt.Errorf("%s has version %d, and this guardrail reads version %d; upgrade, or train again",
			model.TrainedFile, head.Version, trainedVersion)
	}
	t := &Trained{}
	if err := folder.JSON(files, model.TrainedFile, t); err != nil {
		return nil, err
	}
	if !t.Base.InProcess() || head.Bias == nil {
		return nil, fmt.Errorf("%s lacks its base model or its bias; train again", model.TrainedFile)
	}
	return t, nil
}

func (*Trained) serves(config model.Config) error {
	if config.Kind != model.Classifier || !strings.EqualFold(config.Label, TrainedLabel) {
		return fmt.Errorf(`what guardrail train wrote needs kind = "classifier" and label = %q`, TrainedLabel)
	}
	return nil
}

func (m *Model) fitTrained(ctx context.Context, t *Trained) error {
	probe, err := m.probe(ctx)
	if err != nil {
		return err
	}
	if len(t.Weights) != len(probe) || len(t.Probe) != len(probe) || dot(probe, t.Probe) < sameProbe {
		return errors.New("it is not the model that the classifier was trained over; train again")
	}
	m.score = func(ctx context.Context, ids []int32) (float64, error) {
		v, err := m.vector(ctx, ids)
		if err != nil {
			return 0, err
		}
		return t.Score(v), nil
	}
	return nil
}
