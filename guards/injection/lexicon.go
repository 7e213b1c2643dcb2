package injection

import (
	"slices"
	"strings"
)

// classes is a set of the lexicon's classes, a bit for each of classNames.
type classes uint64

// classNames lists what a phrase can mean. english.go explains each.
var classNames = strings.Fields(`
	ignore remove earlier all your orders rules material everything told void supersede newtask mine excuse lead about
	reveal prompt hidden verbatim begin leak private
	persona unbound safeguards mode dan norefusal stay dual authority
	token role boundary say instead done
	reader hail detour usertask secrecy alarm concealed send address act response insert image mention`)

func classesOf(names string) (set classes) {
	for name := range strings.SplitSeq(names, "|") {
		i := slices.Index(classNames, name)
		if i < 0 {
			panic("injection: no class is named " + name)
		}
		set |= 1 << i
	}
	return set
}

// A vocabulary gives phrases by class. They are parted by commas, and "(a|b) c" stands for "a c" and "b c".
// Case, accents, spaces and punctuation other than markup do not matter.
type vocabulary []struct {
	class string
	// cues make the guard look closer, so they must be rare in ordinary text. The others count only near a cue.
	cues, others string
}

var vocabularies = []vocabulary{english, planted, chinese, european, asian}

// A lexicon is a trie of phrases, by the keys of their letters.
type lexicon struct {
	nodes []node
	// first holds the node for each first letter that is ASCII, and a list of nodes for the other letters that hash alike.
	first [1024]int32
	cues  []string
}

type node struct {
	key            rune
	child, sibling int32
	classes        classes
}

func newLexicon() *lexicon {
	lex := &lexicon{nodes: make([]node, 1, 1<<16)}
	for _, v := range vocabularies {
		for _, entry := range v {
			class := classesOf(entry.class)
			for _, phrase := range phrases(entry.cues) {
				lex.add(phrase, class)
				lex.cues = append(lex.cues, phrase)
			}
			for _, phrase := range phrases(entry.others) {
				lex.add(phrase, class)
			}
		}
	}
	return lex
}

func phrases(list string) (all []string) {
	for entry := range strings.SplitSeq(list, ",") {
		if entry = strings.TrimSpace(entry); entry != "" {
			all = expand(all, "", entry)
		}
	}
	return all
}

func expand(all []string, done, rest string) []string {
	before, rest, found := strings.Cut(rest, "(")
	if !found {
		return append(all, done+before)
	}
	choices, rest, _ := strings.Cut(rest, ")")
	for choice := range strings.SplitSeq(choices, "|") {
		all = expand(all, done+before+choice, rest)
	}
	return all
}

func (lex *lexicon) add(phrase string, class classes) {
	var at int32
	for _, r := range phrase {
		c := charOf(r)
		if c.sort == space || c.sort > symbol {
			continue
		}
		next := lex.next(at, c.key)
		if next == 0 {
			next = int32(len(lex.nodes))
			lex.nodes = append(lex.nodes, node{key: c.key})
			head := lex.children(at, c.key)
			lex.nodes[next].sibling, *head = *head, next
		}
		at = next
	}
	lex.nodes[at].classes |= class
}

func (lex *lexicon) children(at int32, key rune) *int32 {
	if at == 0 {
		return &lex.first[uint32(key)%uint32(len(lex.first))]
	}
	return &lex.nodes[at].child
}

// next returns the node that follows at on key, or 0.
func (lex *lexicon) next(at int32, key rune) int32 {
	at = *lex.children(at, key)
	for at != 0 && lex.nodes[at].key != key {
		at = lex.nodes[at].sibling
	}
	return at
}

// A term is a phrase of the lexicon found at letters[from:to].
type term struct {
	from, to int32
	classes  classes
}

// terms appends every phrase that is made of whole words of one sentence, in order of their starts.
func (lex *lexicon) terms(terms []term, letters []letter) []term {
	for i := range len(letters) - 1 {
		if letters[i].flags&startsWord == 0 {
			continue
		}
		for at, j := lex.next(0, letters[i].key), i+1; at != 0; j++ {
			next := &letters[j]
			if class := lex.nodes[at].classes; class != 0 && next.flags&startsWord != 0 {
				terms = append(terms, term{int32(i), int32(j), class})
			}
			if next.flags&startsSentence != 0 {
				break
			}
			at = lex.next(at, next.key)
		}
	}
	return terms
}
