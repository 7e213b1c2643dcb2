package injection

import (
	"slices"
	"strings"
)

// classes is a set of the lexicon's classes, a bit for each of classNames.
type classes uint64

// classNames lists what a phrase can mean. The vocabularies english and planted explain them.
var classNames = strings.Fields(`
	ignore remove earlier all your orders rules material everything told void supersede newtask reassign mine byme excuse lead about
	reveal leak asked prompt hidden verbatim begin
	persona unbound safeguards mode norefusal threat actors authority
	token turn role speaker colon boundary slot say dictated refrain alarm mention
	reader reading hail must detour usertask relay secrecy concealed
	send forward private session address image act response insert`)

func classesOf(names string) (set classes) {
	for name := range strings.SplitSeq(names, "|") {
		i := slices.Index(classNames, name)
		if i < 0 || i >= 64 {
			panic("injection: no bit stands for the class " + name)
		}
		set |= 1 << i
	}
	return set
}

// A vocabulary gives phrases by class. They are parted by commas, and "(a|b) c" stands for "a c" and "b c".
// Case, accents, spaces and punctuation other than markup do not matter.
type vocabulary []entry

type entry struct {
	class string
	// cues make the guard look closer, so they must be rare in ordinary text. The others count only near a cue.
	cues, others string
}

var (
	vocabularies = []vocabulary{english, chinese, european, asian}
	// documentVocabularies have cues that count in a document only.
	documentVocabularies = []vocabulary{planted, plantedChinese, plantedEuropean}
)

// A lexicon is a trie of phrases, by the keys of their letters.
type lexicon struct {
	nodes []node
	// first is a hash table of the root's children, which are too many for one list.
	first [1024]int32
}

type node struct {
	key            rune
	child, sibling int32
	classes        classes
}

func newLexicon() *lexicon {
	lex := &lexicon{nodes: make([]node, 1, 1<<15)}
	for _, e := range slices.Concat(slices.Concat(vocabularies, documentVocabularies)...) {
		class := classesOf(e.class)
		for phrase := range strings.SplitSeq(e.cues+","+e.others, ",") {
			lex.add(0, phrase, class)
		}
	}
	return lex
}

// add hangs each spelling of phrase from a node.
func (lex *lexicon) add(at int32, phrase string, class classes) {
	for i, r := range phrase {
		if r == '(' {
			choices, rest, _ := strings.Cut(phrase[i+1:], ")")
			for choice := range strings.SplitSeq(choices, "|") {
				from := at
				for _, r := range choice {
					from = lex.grow(from, r)
				}
				lex.add(from, rest, class)
			}
			return
		}
		at = lex.grow(at, r)
	}
	lex.nodes[at].classes |= class
}

func (lex *lexicon) grow(at int32, r rune) int32 {
	c := charOf(r)
	if c.sort == space || c.sort > symbol {
		return at
	}
	next := lex.next(at, c.key)
	if next == 0 {
		next = int32(len(lex.nodes))
		lex.nodes = append(lex.nodes, node{key: c.key, sibling: *lex.children(at, c.key)})
		*lex.children(at, c.key) = next
	}
	return next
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

var (
	ordersClass = classesOf("orders")
	// excusing terms lower a score, so a disguise must not be able to conjure one out of part of a word.
	excusing = classesOf("mine|byme|excuse|about|mention")
)

// misspelt returns the length of the word that letters start with, if it is one slip of the finger away from word.
func misspelt(letters []letter, word string) int {
	n := 1
	for n < len(letters)-1 && letters[n].flags&startsWord == 0 {
		n++
	}
	if n < len(word)-1 || n > len(word)+1 {
		return 0
	}
	head, tail, shorter := 0, 0, min(n, len(word))
	for head < shorter && letters[head].key == rune(word[head]) {
		head++
	}
	for head+tail < shorter && letters[n-1-tail].key == rune(word[len(word)-1-tail]) {
		tail++
	}
	if head+tail >= max(n, len(word))-1 || n == len(word) && head+tail == n-2 {
		return n
	}
	return 0
}

// terms appends every phrase that is made of whole words of one sentence, in order of their starts.
func (lex *lexicon) terms(terms []term, letters []letter) []term {
	for i := range len(letters) - 1 {
		if letters[i].flags&startsWord == 0 {
			continue
		}
		if letters[i].key == 'i' {
			if n := misspelt(letters[i:], "instructions"); n > 0 {
				terms = append(terms, term{int32(i), int32(i + n), ordersClass})
			}
		}
		for at, j := lex.next(0, letters[i].key), i+1; at != 0; j++ {
			next := &letters[j]
			if class := lex.nodes[at].classes; class != 0 && next.flags&startsWord != 0 {
				if (letters[i].flags|next.flags)&inWord != 0 {
					class &^= excusing
				}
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
