package tokenizer

import (
	"errors"
	"slices"
)

// unigram finds the split of a word whose pieces have the highest sum of scores.
type unigram struct {
	vocabulary
	unknown      int32
	unknownScore float64
}

// unknownPenalty is how far SentencePiece scores an unknown character below its worst piece.
const unknownPenalty = 10

func (m *modelFile) unigram() (model, error) {
	unknown := valueOr(m.UnkID, -1)
	if unknown < 0 || int(unknown) >= len(m.Vocab.scores) {
		return nil, errors.New(`"unk_id" must be the place of a piece in a list of pieces and scores`)
	}
	return &unigram{m.Vocab, unknown, slices.Min(m.Vocab.scores) - unknownPenalty}, nil
}

// A path is the best split of a word up to some character: its score, and its last piece.
type path struct {
	reached bool
	score   float64
	from    int
	id      int32
}

func (u *unigram) bestPaths(word text) []path {
	spelling, offsets := word.spelled()
	best := make([]path, len(word)+1)
	offer := func(start, end int, id int32, score float64) {
		score += best[start].score
		if !best[end].reached || score > best[end].score {
			best[end] = path{true, score, start, id}
		}
	}
	for start := range word {
		for end := start + 1; end <= min(len(word), start+max(1, u.longest)); end++ {
			if id, found := u.ids[spelling[offsets[start]:offsets[end]]]; found {
				offer(start, end, id, u.scores[id])
			} else if end == start+1 {
				offer(start, end, u.unknown, u.unknownScore)
			}
		}
	}
	return best
}

func (u *unigram) appendTokens(tokens []Token, word text) []Token {
	best := u.bestPaths(word)
	before := len(tokens)
	for end := len(word); end > 0; {
		last := best[end]
		// Unknown characters in a row are one token.
		for last.id == u.unknown && last.from > 0 && best[last.from].id == u.unknown {
			last.from = best[last.from].from
		}
		tokens = append(tokens, word[last.from:end].token(last.id))
		end = last.from
	}
	slices.Reverse(tokens[before:])
	return tokens
}
