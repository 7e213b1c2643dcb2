package local

import (
	"context"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

const (
	minRoom    = 8
	maxOverlap = 64
)

// A window is a range of a text's tokens.
type window struct{ start, end int }

// windows covers so many tokens with ranges of at most room, which overlap by a quarter of that, up to maxOverlap.
func windows(count, room int) (all []window) {
	stride := room - min(room/4, maxOverlap)
	for start := 0; start < count; start += stride {
		all = append(all, window{start, min(start+room, count)})
		if start+room >= count {
			break
		}
	}
	return all
}

// encode takes a core, which also bounds how many long texts are taken apart at once.
func (m *Model) encode(ctx context.Context, text string) (tokens []tokenizer.Token, err error) {
	if strings.TrimSpace(text) == "" {
		return nil, nil
	}
	err = cores.each(ctx, 1, func(context.Context, int) (err error) {
		tokens, err = m.tokenizer.Encode(text)
		return err
	})
	return tokens, err
}

// Split implements model.Local.
func (m *Model) Split(text string) (all [][2]int) {
	if strings.TrimSpace(text) == "" {
		return nil
	}
	// Embed reports a fault, and copes with a text that has more tokens than bytes.
	whole := [][2]int{{0, len(text)}}
	if len(text) < m.room {
		return whole
	}
	tokens, err := m.tokenizer.Encode(text)
	if err != nil || len(tokens) <= m.room {
		return whole
	}
	for _, w := range windows(len(tokens), m.room) {
		all = append(all, [2]int{tokens[w.start].Start, tokens[w.end-1].End})
	}
	return all
}
