package tokenizer

import "fmt"

// wordPiece takes the longest known piece, again and again. A word with an unknown part is unknown as a whole.
type wordPiece struct {
	vocabulary
	unknown int32
	// prefix marks a piece that does not begin its word.
	prefix  string
	maxWord int
}

func (m *modelFile) wordPiece() (model, error) {
	unknown, found := m.Vocab.ids[m.UnkToken]
	if !found {
		return nil, fmt.Errorf("the vocabulary lacks the unknown token %.40q", m.UnkToken)
	}
	maxWord := valueOr(m.MaxWord, 100)
	if maxWord > maxPiece {
		return nil, unsupported("max_input_chars_per_word", maxWord)
	}
	return &wordPiece{m.Vocab, unknown, valueOr(m.Prefix, "##"), maxWord}, nil
}

func (w *wordPiece) appendTokens(tokens []Token, word text) []Token {
	if len(word) > w.maxWord {
		return append(tokens, word.token(w.unknown))
	}
	before := len(tokens)
	spelling, offsets := word.spelled()
	prefix := ""
	for start := 0; start < len(word); prefix = w.prefix {
		end := min(len(word), start+w.longest)
		id, found := int32(0), false
		for ; end > start; end-- {
			id, found = w.ids[prefix+spelling[offsets[start]:offsets[end]]]
			if found {
				break
			}
		}
		if !found {
			return append(tokens[:before], word.token(w.unknown))
		}
		tokens = append(tokens, word[start:end].token(id))
		start = end
	}
	return tokens
}
