package tokenizer

import (
	"iter"
	"unicode"
)

const noToken = -1

// An addedToken is found in the text as a whole, before the model sees it.
type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	// Lstrip and Rstrip make the token take the white space on its left and right.
	Lstrip     bool `json:"lstrip"`
	Rstrip     bool `json:"rstrip"`
	Normalized bool `json:"normalized"`
}

// addedTokens is a trie.
type addedTokens struct {
	next  map[rune]*addedTokens
	token *addedToken
}

func (a *addedTokens) add(spelling text, token addedToken) {
	for _, c := range spelling {
		if a.next == nil {
			a.next = map[rune]*addedTokens{}
		}
		if a.next[c.r] == nil {
			a.next[c.r] = &addedTokens{}
		}
		a = a.next[c.r]
	}
	a.token = &token
}

// longest returns the longest token that x begins with, if any, and its length.
func (a *addedTokens) longest(x text) (token *addedToken, length int) {
	for i, c := range x {
		a = a.next[c.r]
		if a == nil {
			break
		}
		if a.token != nil {
			token, length = a.token, i+1
		}
	}
	return token, length
}

// cut yields each added token of x with its id, and the text around them with noToken.
func (a *addedTokens) cut(x text) iter.Seq2[text, int32] {
	return func(yield func(text, int32) bool) {
		from := 0
		for i := 0; i < len(x); {
			token, length := a.longest(x[i:])
			if token == nil || token.SingleWord && touchesWord(x, i, i+length) {
				i += max(1, length)
				continue
			}
			start, end := token.widen(x, from, i, i+length)
			if !yield(x[from:start], noToken) || !yield(x[start:end], token.ID) {
				return
			}
			from, i = end, end
		}
		yield(x[from:], noToken)
	}
}

// widen takes in the white space around x[start:end], but nothing before from.
func (t *addedToken) widen(x text, from, start, end int) (int, int) {
	for t.Lstrip && start > from && unicode.IsSpace(x[start-1].r) {
		start--
	}
	for t.Rstrip && end < len(x) && unicode.IsSpace(x[end].r) {
		end++
	}
	return start, end
}

func touchesWord(x text, start, end int) bool {
	inWord := func(i int) bool {
		return i >= 0 && i < len(x) && unicode.In(x[i].r, unicode.L, unicode.M, unicode.Nd, unicode.Pc)
	}
	return inWord(start-1) || inWord(end)
}
