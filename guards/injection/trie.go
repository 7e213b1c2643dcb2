package injection

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// A lexicon is a trie of phrases, by the keys of their letters. A node gets its children when a text first reaches it,
// so an instance pays only for the branches that it reads.
type lexicon struct {
	nodes []node
	// first is a hash table of the root's children, which are too many for one list.
	first [1024]int32
	stubs []stub
}

type node struct {
	key            rune
	child, sibling int32
	// waiting is the first of the stubs that have yet to grow from here.
	waiting int32
	classes classes
}

// A stub is what is left of a phrase: the rest of one choice, and what follows that.
type stub struct {
	head, tail string
	class      uint8
	next       int32
}

func newLexicon() *lexicon {
	lex := &lexicon{nodes: make([]node, 1, 1<<12), stubs: make([]stub, 1, 1<<12)}
	for _, e := range slices.Concat(slices.Concat(vocabularies, documentVocabularies)...) {
		class := classNamed(e.class)
		for _, phrases := range [...]string{e.cues, e.others} {
			for phrase := range strings.SplitSeq(phrases, ",") {
				lex.plant(0, stub{head: phrase, class: class})
			}
		}
	}
	return lex
}

func (lex *lexicon) plant(at int32, s stub) {
	lex.stubs = append(lex.stubs, s)
	lex.advance(at, int32(len(lex.stubs)-1))
}

// advance moves the i-th stub one letter on from a node, or gives the node its class if it has no letter left.
func (lex *lexicon) advance(at, i int32) {
	for s := &lex.stubs[i]; s.head != "" || s.tail != ""; {
		if s.head == "" {
			s.head, s.tail = s.tail, ""
		}
		r, size := utf8.DecodeRuneInString(s.head)
		if s.head = s.head[size:]; r == '(' {
			choices, rest, _ := strings.Cut(s.head, ")")
			for choice := range strings.SplitSeq(choices, "|") {
				lex.plant(at, stub{head: choice, tail: rest, class: s.class})
			}
			return
		}
		if c := charOf(r); c.sort != space && c.sort <= symbol {
			next := lex.find(at, c.key)
			if next == 0 {
				next = int32(len(lex.nodes))
				lex.nodes = append(lex.nodes, node{key: c.key, sibling: *lex.children(at, c.key)})
				*lex.children(at, c.key) = next
			}
			s.next, lex.nodes[next].waiting = lex.nodes[next].waiting, i
			return
		}
	}
	lex.nodes[at].classes = lex.nodes[at].classes.with(only(lex.stubs[i].class))
}

func (lex *lexicon) children(at int32, key rune) *int32 {
	if at == 0 {
		return &lex.first[uint32(key)%uint32(len(lex.first))]
	}
	return &lex.nodes[at].child
}

func (lex *lexicon) find(at int32, key rune) int32 {
	at = *lex.children(at, key)
	for at != 0 && lex.nodes[at].key != key {
		at = lex.nodes[at].sibling
	}
	return at
}

// next returns the node that follows at on key, or 0.
func (lex *lexicon) next(at int32, key rune) int32 {
	at = lex.find(at, key)
	for lex.nodes[at].waiting != 0 {
		i := lex.nodes[at].waiting
		lex.nodes[at].waiting = lex.stubs[i].next
		lex.advance(at, i)
	}
	return at
}
