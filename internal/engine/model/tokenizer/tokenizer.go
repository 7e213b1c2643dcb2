// Package tokenizer splits text into the tokens of a Hugging Face encoder, each with its place in the text.
//
// It follows the steps of the reference library. With an uncased BERT's files, "Héllo, Zoë[SEP]" becomes
//
//	added tokens    "Héllo, Zoë" [SEP]
//	normalizer      "hello, zoe" [SEP]
//	pre-tokenizer   "hello" "," "zoe" [SEP]
//	model           7592 1010 11199 102
//
// and [Tokenizer.Frame] then puts the special tokens around each window of those.
// A step or an option that is not implemented fails the load by name.
package tokenizer

import (
	"errors"
	"unicode/utf8"
)

const (
	// maxChars bounds a text, before and after it is normalized.
	maxChars = 4 << 20
	// maxGrowth bounds how much a normalizer may lengthen a text. Unicode's own worst case is 18 times.
	maxGrowth = 20
	// maxPiece is the most bytes in a token's text, which bounds the work at each place of a text.
	maxPiece = 2048
)

// Token is an id, and the bytes of the text that it stands for. The tokens of one character share its bytes.
type Token struct {
	ID         int32
	Start, End int
}

// Tokenizer is safe for concurrent use.
type Tokenizer struct {
	// raw holds the added tokens that are found before normalizing, and normalized those found after.
	raw, normalized addedTokens
	normalizers     []normalizer
	splitters       []splitter
	model           model
	// before and after are the special tokens around a sequence.
	before, after []int32
	// lowest and highest bound the ids of the model's pieces and of the frame.
	lowest, highest int32
}

// A model appends the tokens of one word, which is never empty.
type model interface {
	appendTokens(tokens []Token, word text) []Token
}

// Encode returns the tokens of a text, in order, without the special ones around it.
func (t *Tokenizer) Encode(s string) ([]Token, error) {
	if len(s) > maxChars {
		return nil, errors.New("the text is too long for the tokenizer")
	}
	var tokens []Token
	for part, id := range t.raw.cut(newText(s)) {
		if id != noToken {
			tokens = append(tokens, part.token(id))
			continue
		}
		normal, err := t.normalize(part)
		if err != nil {
			return nil, err
		}
		tokens = t.appendNormalized(tokens, normal)
	}
	return tokens, nil
}

func (t *Tokenizer) normalize(x text) (text, error) {
	limit := min(maxGrowth*(len(x)+1), maxChars)
	for _, step := range t.normalizers {
		x = step(x)
		if len(x) > limit {
			return nil, errors.New("the text grows too long as the tokenizer normalizes it")
		}
	}
	return x, nil
}

func (t *Tokenizer) appendNormalized(tokens []Token, x text) []Token {
	for part, id := range t.normalized.cut(x) {
		if id != noToken {
			tokens = append(tokens, part.token(id))
			continue
		}
		tokens = t.appendWords(tokens, part, t.splitters)
	}
	return tokens
}

func (t *Tokenizer) appendWords(tokens []Token, x text, splitters []splitter) []Token {
	switch {
	case len(x) == 0:
		return tokens
	case len(splitters) == 0:
		return t.model.appendTokens(tokens, x)
	}
	for _, word := range splitters[0](x) {
		tokens = t.appendWords(tokens, word, splitters[1:])
	}
	return tokens
}

// Frame returns the ids that a model is given for the tokens: theirs, between the special ones.
func (t *Tokenizer) Frame(tokens []Token) []int32 {
	ids := make([]int32, 0, len(t.before)+len(tokens)+len(t.after))
	ids = append(ids, t.before...)
	for _, token := range tokens {
		ids = append(ids, token.ID)
	}
	return append(ids, t.after...)
}

// Specials returns how many ids Frame puts before the tokens, and after them.
func (t *Tokenizer) Specials() (before, after int) { return len(t.before), len(t.after) }

// IDs returns the range of the ids that any text may give. Added tokens are left out,
// since published models have some that their weights lack.
func (t *Tokenizer) IDs() (lowest, highest int32) { return t.lowest, t.highest }

// A char is a character, and the bytes of the original text that it came from.
type char struct {
	r          rune
	start, end int32
}

type text []char

// newText reads a byte that is not UTF-8 as U+FFFD.
func newText(s string) text {
	x := make(text, 0, utf8.RuneCountInString(s))
	for i := 0; i < len(s); {
		r, size := utf8.DecodeRuneInString(s[i:])
		x = append(x, char{r, int32(i), int32(i + size)})
		i += size
	}
	return x
}

func (x text) String() string {
	b := make([]byte, 0, len(x))
	for _, c := range x {
		b = utf8.AppendRune(b, c.r)
	}
	return string(b)
}

// spelled returns the text as a string, and where in that each character begins, with its length last.
func (x text) spelled() (s string, offsets []int) {
	s = x.String()
	offsets = make([]int, 0, len(x)+1)
	for i := range s {
		offsets = append(offsets, i)
	}
	return s, append(offsets, len(s))
}

func (x text) token(id int32) Token { return Token{id, int(x[0].start), int(x[len(x)-1].end)} }

// put appends s as what stands for the characters from.
func (x text) put(s string, from text) text {
	for _, r := range s {
		x = append(x, char{r, from[0].start, from[len(from)-1].end})
	}
	return x
}
