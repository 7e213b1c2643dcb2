package injection

import (
	"slices"
	"strings"
)

// A lexicon is a trie of phrases, by the keys of their letters. A node gets its children when a text first reaches it,
// so an instance pays only for the branches that it reads.
type lexicon struct {
	nodes []node
	// edges is a hash table, at most half full.
	edges []edge
	stubs []stub
}

type node struct {
	// waiting is the first of the stubs that have yet to grow from here.
	waiting int32
	classes classes
}

// An edge leads from a node to another on a key. Node 0 is the root, so to is 0 in an empty slot.
type edge struct {
	from, to int32
	on       rune
}

// A stub is what is left of a phrase: the rest of one choice, and what follows that.
type stub struct {
	head, tail string
	class      uint8
	next       int32
}

func newLexicon() *lexicon {
	lex := &lexicon{nodes: make([]node, 1, 1<<12), edges: make([]edge, 1<<13), stubs: make([]stub, 1, 1<<13)}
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
		if s.head[0] == '(' {
			choices, rest, _ := strings.Cut(s.head[1:], ")")
			for choice := range strings.SplitSeq(choices, "|") {
				lex.plant(at, stub{head: choice, tail: rest, class: s.class})
			}
			return
		}
		c, size := decodeChar(s.head)
		s.head = s.head[size:]
		if c.sort != space && c.sort <= symbol {
			next := lex.child(at, c.key)
			s.next, lex.nodes[next].waiting = lex.nodes[next].waiting, i
			return
		}
	}
	lex.nodes[at].classes = lex.nodes[at].classes.with(only(lex.stubs[i].class))
}

// slot returns an edge, or the empty slot where it belongs.
func (lex *lexicon) slot(from int32, on rune) *edge {
	const goldenRatio = 0x9E3779B1
	for i := uint32(from<<8+on) * goldenRatio >> 12; ; i++ {
		if e := &lex.edges[int(i)&(len(lex.edges)-1)]; e.to == 0 || e.from == from && e.on == on {
			return e
		}
	}
}

// child returns the node that follows at on key, and makes it if need be.
func (lex *lexicon) child(at int32, key rune) int32 {
	if old := lex.edges; 2*len(lex.nodes) > len(old) {
		lex.edges = make([]edge, 2*len(old))
		for _, e := range old {
			if e.to != 0 {
				*lex.slot(e.from, e.on) = e
			}
		}
	}
	e := lex.slot(at, key)
	if e.to == 0 {
		*e = edge{at, int32(len(lex.nodes)), key}
		lex.nodes = append(lex.nodes, node{})
	}
	return e.to
}

// grow gives a node its children and its classes.
func (lex *lexicon) grow(at int32) {
	for lex.nodes[at].waiting != 0 {
		i := lex.nodes[at].waiting
		lex.nodes[at].waiting = lex.stubs[i].next
		lex.advance(at, i)
	}
}
