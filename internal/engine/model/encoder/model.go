package encoder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"runtime"
	"slices"
	"sync"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
	"github.com/guardrail/guardrail/internal/engine/model/encoder/safetensors"
)

// The files that Load reads.
const (
	ConfigFile  = "config.json"
	WeightsFile = "model.safetensors"
)

// Options says how a model computes.
type Options struct {
	// BF16 rounds the layers' weights and inputs to 16 bits, for twice the speed and slightly different scores.
	// It needs AVX-512 BF16. Other processors would gain nothing, and stay with fp32.
	BF16 bool
}

// Head is what a model classifies.
type Head int

// The heads.
const (
	HeadNone     Head = iota // nothing: the model gives hidden states only
	HeadSequence             // the whole text
	HeadToken                // each token
)

// Info describes a model.
type Info struct {
	MaxTokens  int // in one call, special tokens included
	Hidden     int // the numbers in one token's hidden state
	Vocabulary int // token ids are below this
	Head       Head
	Labels     []string // in the order of the logits
	// MultiLabel says that each logit becomes a score by its own sigmoid, not all by one softmax.
	// As in transformers, that holds for a model with one label too.
	MultiLabel bool
}

// Model is an encoder in memory. It is safe for concurrent use, keeps no file open and needs no closing.
// It runs one call for each processor at once, and the others wait, which bounds the memory for scratch.
type Model struct {
	info    Info
	kernels *kernel.Set
	network

	running chan struct{}
	passes  sync.Pool
}

// Load reads a model from ConfigFile and WeightsFile. An error names the file, and the option or tensor at fault.
func Load(files fs.FS, opts Options) (*Model, error) {
	return load(files, opts, kernel.Available()[0])
}

func load(files fs.FS, opts Options, kernels *kernel.Set) (*Model, error) {
	c, err := readConfig(files)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", ConfigFile, err)
	}
	m := &Model{info: c.info(), kernels: kernels, running: make(chan struct{}, runtime.GOMAXPROCS(0))}
	m.passes.New = func() any { return &pass{Model: m} }
	if err := m.readWeights(files, c, opts.BF16 && kernels.HasBF16()); err != nil {
		return nil, fmt.Errorf("%s: %w", WeightsFile, err)
	}
	return m, nil
}

// Info describes the model.
func (m *Model) Info() Info {
	info := m.info
	info.Labels = slices.Clone(info.Labels)
	return info
}

// Logits returns one logit for each label or, from a token head, that many for each token in turn.
// The ids are one whole text, with its special tokens.
func (m *Model) Logits(ctx context.Context, ids []int32) ([]float32, error) {
	if m.info.Head == HeadNone {
		return nil, errors.New("the model has no classification head; choose one that is fine-tuned to classify")
	}
	return m.run(ctx, ids, (*pass).classify)
}

// Hidden returns the last layer's state for each token in turn.
func (m *Model) Hidden(ctx context.Context, ids []int32) ([]float32, error) {
	return m.run(ctx, ids, func(p *pass) []float32 { return p.state.values() })
}

func (m *Model) run(ctx context.Context, ids []int32, result func(*pass) []float32) ([]float32, error) {
	if err := m.checkIDs(ids); err != nil {
		return nil, err
	}
	select {
	case m.running <- struct{}{}:
		defer func() { <-m.running }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	p := m.passes.Get().(*pass)
	defer m.passes.Put(p)

	p.begin(ctx.Done())
	p.encode(ids)
	values := result(p)
	if p.cancelled {
		return nil, ctx.Err()
	}
	// NaN is below no threshold and above none, so a guard might read it as a pass.
	if !safetensors.Finite(values) {
		return nil, errors.New("the model's result is NaN or infinite; its weights are damaged")
	}
	return values, nil
}

// checkIDs names no id in its errors, since ids spell the text.
func (m *Model) checkIDs(ids []int32) error {
	if len(ids) == 0 || len(ids) > m.info.MaxTokens {
		return fmt.Errorf("the model takes 1 to %d tokens, and was given %d", m.info.MaxTokens, len(ids))
	}
	for i, id := range ids {
		if id < 0 || int(id) >= m.info.Vocabulary {
			return fmt.Errorf("token %d is outside the model's vocabulary of %d; use the model's own tokenizer", i, m.info.Vocabulary)
		}
	}
	return nil
}
