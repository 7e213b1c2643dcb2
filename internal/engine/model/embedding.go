package model

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
)

const (
	maxPieces = 1 << 16
	maxWhole  = 500
	// maxDeclared bounds the sets of examples that a model keeps. A guard declares one.
	maxDeclared = 1024
)

// Piece is a range of the text, the index of the topic nearest to it, and their cosine similarity.
type Piece struct {
	Start int     `json:"start"`
	End   int     `json:"end"`
	Topic int     `json:"topic"`
	Score float64 `json:"score"`
}

type vector []float32

// exampleCache keeps only the examples that guards declared while being configured.
// So nothing from a request is kept, and no request changes the answer to another.
type exampleCache struct {
	mu   sync.Mutex
	sets map[[sha256.Size]byte]*exampleSet
}

type exampleSet struct {
	// turn is a lock that a caller can stop waiting for.
	turn    chan struct{}
	vectors []vector
}

func newExampleSet() *exampleSet { return &exampleSet{turn: make(chan struct{}, 1)} }

func topicsKey(topics [][]string) [sha256.Size]byte {
	return sha256.Sum256(fmt.Appendf(nil, "%q", topics))
}

func (e *exampleCache) declare(topics [][]string) {
	key := topicsKey(topics)
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.sets == nil {
		e.sets = map[[sha256.Size]byte]*exampleSet{}
	}
	if e.sets[key] == nil && len(e.sets) < maxDeclared {
		e.sets[key] = newExampleSet()
	}
}

func (e *exampleCache) find(topics [][]string) *exampleSet {
	key := topicsKey(topics)
	e.mu.Lock()
	defer e.mu.Unlock()
	if set := e.sets[key]; set != nil {
		return set
	}
	return newExampleSet()
}

// exampleVectors returns a vector for each window of each example, and the topic that each belongs to.
func (c *Client) exampleVectors(ctx context.Context, topics [][]string) (vectors []vector, topicOf []int, err error) {
	var texts []string
	for i, examples := range topics {
		for _, example := range examples {
			for _, w := range c.split(example) {
				texts, topicOf = append(texts, w.of(example)), append(topicOf, i)
			}
		}
	}
	set := c.examples.find(topics)
	select {
	case set.turn <- struct{}{}:
		defer func() { <-set.turn }()
	case <-ctx.Done():
		return nil, nil, ctx.Err()
	}
	if set.vectors == nil {
		vectors = make([]vector, len(texts))
		if err := c.embed(ctx, texts, func(i int, v vector) error { vectors[i] = v; return nil }); err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(vectors, func(v vector) bool { return len(v) != len(vectors[0]) }) {
			return nil, nil, unreadable("its vectors differ in length")
		}
		set.vectors = vectors
	}
	return set.vectors, topicOf, nil
}

// match finds the nearest topic to each sentence of the text, and last to the whole if it is short.
func (c *Client) match(ctx context.Context, topics [][]string, text string, memory Memory) ([]Piece, error) {
	all, ok := sentences(text, c.split, maxPieces)
	switch {
	case !ok:
		return nil, fmt.Errorf("the text has more than %d sentences", maxPieces)
	case len(all) == 0:
		return nil, nil
	case len(all) > 1 && len(text) <= min(c.room, maxWhole):
		all = append(all, window{0, len(text)})
	}
	examples, topicOf, err := c.exampleVectors(ctx, topics)
	if err != nil {
		return nil, err
	}
	var fresh []string
	nearest := make(map[string]*Piece, len(all))
	for _, w := range all {
		sentence := w.of(text)
		if nearest[sentence] != nil {
			continue
		}
		piece, known := memory.recall(sentence)
		nearest[sentence] = &piece
		if !known {
			fresh = append(fresh, sentence)
		}
	}
	err = c.embed(ctx, fresh, func(i int, v vector) error {
		if len(v) != len(examples[0]) {
			return errors.New("its vectors have changed in length; reload the policy after changing the model")
		}
		piece := nearest[fresh[i]]
		for j, example := range examples {
			if score := v.dot(example); j == 0 || score > piece.Score {
				*piece = Piece{Topic: topicOf[j], Score: score}
			}
		}
		memory.remember(fresh[i], *piece)
		return nil
	})
	pieces := make([]Piece, len(all))
	for i, w := range all {
		pieces[i] = *nearest[w.of(text)]
		pieces[i].Start, pieces[i].End, pieces[i].Score = w.start, w.end, min(1, pieces[i].Score)
	}
	return pieces, err
}

func (v vector) dot(other vector) (sum float64) {
	for i, x := range v {
		sum += float64(x) * float64(other[i])
	}
	return sum
}

// embed hands each text's unit vector to use.
func (c *Client) embed(ctx context.Context, texts []string, use func(i int, v vector) error) error {
	if c.local != nil {
		return c.local.Embed(ctx, texts, func(i int, v []float32) error { return use(i, v) })
	}
	return c.embedOnServer(ctx, texts, use)
}

// embedOnServer calls an OpenAI-compatible /embeddings endpoint.
func (c *Client) embedOnServer(ctx context.Context, texts []string, use func(i int, v vector) error) error {
	return eachBatch(ctx, texts, func(ctx context.Context, first int, batch []string) error {
		var reply struct {
			Data []struct {
				Index     *int
				Embedding vector
			}
		}
		if err := c.post(ctx, object{"input": batch}, &reply); err != nil {
			return err
		}
		if len(reply.Data) != len(batch) {
			return unreadable("it does not have one vector for each input")
		}
		seen := make([]bool, len(batch))
		for i, item := range reply.Data {
			if item.Index != nil {
				i = *item.Index
			}
			length := math.Sqrt(item.Embedding.dot(item.Embedding))
			if i < 0 || i >= len(batch) || seen[i] || length == 0 {
				return unreadable("it does not have one vector for each input")
			}
			seen[i] = true
			for j, x := range item.Embedding {
				item.Embedding[j] = float32(float64(x) / length)
			}
			if err := use(first+i, item.Embedding); err != nil {
				return err
			}
		}
		return nil
	})
}
