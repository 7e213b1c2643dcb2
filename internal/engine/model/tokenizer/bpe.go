package tokenizer

import (
	"cmp"
	"container/heap"
	"fmt"
	"unicode"
)

// bpe starts from a word's bytes, and joins neighbours in the order of a list of merges.
type bpe struct {
	// bytes holds each byte's id, or noToken for one that the vocabulary lacks.
	bytes  [256]int32
	merges map[[2]int32]merge
}

type merge struct{ rank, id int32 }

func (m *modelFile) bpe() (model, error) {
	switch {
	case m.Dropout != 0:
		return nil, unsupported("dropout", m.Dropout)
	case valueOr(m.Prefix, "") != "":
		return nil, unsupported("continuing_subword_prefix", *m.Prefix)
	case m.Suffix != "":
		return nil, unsupported("end_of_word_suffix", m.Suffix)
	case m.IgnoreMerges:
		return nil, unsupported("ignore_merges", true)
	}
	b := &bpe{bytes: byteIDs(m.Vocab.ids), merges: make(map[[2]int32]merge, len(m.Merges))}
	for rank, pair := range m.Merges {
		left, hasLeft := m.Vocab.ids[pair[0]]
		right, hasRight := m.Vocab.ids[pair[1]]
		joined, hasJoined := m.Vocab.ids[pair[0]+pair[1]]
		if !hasLeft || !hasRight || !hasJoined {
			return nil, fmt.Errorf("merge %d names a piece that the vocabulary lacks", rank+1)
		}
		b.merges[[2]int32{left, right}] = merge{int32(rank), joined}
	}
	return b, nil
}

// byteIDs follows GPT-2, which spells a visible Latin-1 byte as itself, and the others from U+0100 on.
func byteIDs(ids map[string]int32) (all [256]int32) {
	next := rune(256)
	for b := range rune(256) {
		spelling := b
		if b == ' ' || !unicode.IsPrint(b) {
			spelling = next
			next++
		}
		id, found := ids[string(spelling)]
		if !found {
			id = noToken
		}
		all[b] = id
	}
	return all
}

// A symbol is a link in a word's list of tokens. Its id is noToken once it has been joined to the one before.
type symbol struct {
	Token
	previous, next int
}

// A candidate is a merge of the symbol at some place with the next.
type candidate struct {
	merge
	at int
}

// candidates is a heap, so that a long word does not take quadratic time.
type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c candidates) Less(i, j int) bool {
	return cmp.Or(cmp.Compare(c[i].rank, c[j].rank), cmp.Compare(c[i].at, c[j].at)) < 0
}
func (c *candidates) Push(x any) { *c = append(*c, x.(candidate)) }
func (c *candidates) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}

func (b *bpe) symbols(word text) []symbol {
	all := make([]symbol, 0, len(word))
	for i, c := range word {
		for _, value := range []byte(string(c.r)) {
			if id := b.bytes[value]; id != noToken {
				all = append(all, symbol{word[i : i+1].token(id), len(all) - 1, len(all) + 1})
			}
		}
	}
	return all
}

func (b *bpe) candidateAt(symbols []symbol, at int) (candidate, bool) {
	if at < 0 || symbols[at].ID == noToken || symbols[at].next == len(symbols) {
		return candidate{}, false
	}
	m, found := b.merges[[2]int32{symbols[at].ID, symbols[symbols[at].next].ID}]
	return candidate{m, at}, found
}

func (b *bpe) appendTokens(tokens []Token, word text) []Token {
	symbols := b.symbols(word)
	var queue candidates
	offer := func(at int) {
		if c, found := b.candidateAt(symbols, at); found {
			heap.Push(&queue, c)
		}
	}
	for at := range symbols {
		offer(at)
	}
	for len(queue) > 0 {
		c := heap.Pop(&queue).(candidate)
		// An earlier merge may have taken either half.
		if now, found := b.candidateAt(symbols, c.at); !found || now != c {
			continue
		}
		left := &symbols[c.at]
		right := &symbols[left.next]
		left.ID, left.End, left.next = c.id, right.End, right.next
		right.ID = noToken
		if left.next < len(symbols) {
			symbols[left.next].previous = c.at
		}
		offer(left.previous)
		offer(c.at)
	}
	for at := 0; at < len(symbols); at = symbols[at].next {
		tokens = append(tokens, symbols[at].Token)
	}
	return tokens
}
