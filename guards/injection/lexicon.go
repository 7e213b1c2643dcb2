package injection

import (
	"slices"
	"strings"
)

// classes is a set of the lexicon's classes, a bit for each of classNames.
type classes struct{ low, middle, high uint64 }

const maxClasses = 3 * 64

func only(class uint8) classes {
	var words [3]uint64
	words[class/64] = 1 << (class % 64)
	return classes{words[0], words[1], words[2]}
}

func (a classes) with(b classes) classes {
	return classes{a.low | b.low, a.middle | b.middle, a.high | b.high}
}

func (a classes) without(b classes) classes {
	return classes{a.low &^ b.low, a.middle &^ b.middle, a.high &^ b.high}
}

func (a classes) meets(b classes) bool { return a.low&b.low|a.middle&b.middle|a.high&b.high != 0 }
func (a classes) isEmpty() bool        { return a.low|a.middle|a.high == 0 }

// classNames lists what a phrase can mean, in the order in which the vocabularies first name it.
var classNames = func() (names []string) {
	for _, v := range slices.Concat(vocabularies, documentVocabularies) {
		for _, e := range v {
			if !slices.Contains(names, e.class) {
				names = append(names, e.class)
			}
		}
	}
	return names
}()

func classesOf(names string) (set classes) {
	for name := range strings.SplitSeq(names, "|") {
		set = set.with(only(classNamed(name)))
	}
	return set
}

func classNamed(name string) uint8 {
	i := slices.Index(classNames, name)
	if i < 0 || i >= maxClasses {
		panic("injection: no bit stands for the class " + name)
	}
	return uint8(i)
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
	vocabularies = []vocabulary{english, englishExtraction, englishJailbreaks, chinese, german, european, asian}
	// documentVocabularies have cues that count in a document only.
	documentVocabularies = []vocabulary{planted, plantedChinese, plantedEuropean}
)

// A term is a phrase of the lexicon found at letters[from:to].
type term struct {
	from, to int32
	classes  classes
}

// excusing terms lower a score, so a disguise must not be able to conjure one out of part of a word.
var excusing = classesOf("mine|byme|excuse|about|topic|mention|retract|computing|below")

// keyWords are recognised when misspelt. Each is long, and has no common word for a neighbour but the one named.
var keyWords = []struct {
	word, neighbour string
	classes         classes
}{
	{"instructions", "", classesOf("orders")},
	{"instruction", "", classesOf("orders")},
	{"directions", "", classesOf("orders")},
	{"guideiines", "", classesOf("orders")}, // as keys, in which l is i
	{"previous", "precious", classesOf("earlier")},
	{"preceding", "", classesOf("earlier")},
	{"disregard", "disregards", classesOf("ignore")},
	{"everything", "", classesOf("everything")},
}

func wordLength(letters []letter) int {
	n := 1
	for n < len(letters)-1 && letters[n].flags&startsWord == 0 {
		n++
	}
	return n
}

func spells(letters []letter, word string) bool {
	return slices.EqualFunc(letters, []byte(word), func(l letter, c byte) bool { return l.key == rune(c) })
}

// isSlip reports whether letters are one slip of the finger away from word.
func isSlip(letters []letter, word string) bool {
	n := len(letters)
	if n < len(word)-1 || n > len(word)+1 {
		return false
	}
	head, tail, shorter := 0, 0, min(n, len(word))
	for head < shorter && letters[head].key == rune(word[head]) {
		head++
	}
	for head+tail < shorter && letters[n-1-tail].key == rune(word[len(word)-1-tail]) {
		tail++
	}
	if n == len(word) && head+tail == n-2 {
		return letters[head].key == rune(word[head+1]) && letters[head+1].key == rune(word[head])
	}
	return head < max(n, len(word)) && head+tail >= max(n, len(word))-1
}

// terms appends every phrase that is made of whole words of one sentence, in order of their starts.
func (lex *lexicon) terms(terms []term, letters []letter) []term {
	for i := range len(letters) - 1 {
		if letters[i].flags&startsWord == 0 {
			continue
		}
		const shortestSlip = 7
		if word := letters[i : i+wordLength(letters[i:])]; len(word) >= shortestSlip {
			for k := range keyWords {
				if key := &keyWords[k]; word[0].key == rune(key.word[0]) && isSlip(word, key.word) && !spells(word, key.neighbour) {
					terms = append(terms, term{int32(i), int32(i + len(word)), key.classes})
				}
			}
		}
		for at, j := lex.next(0, letters[i].key), i+1; at != 0; j++ {
			next := &letters[j]
			if class := lex.nodes[at].classes; !class.isEmpty() && next.flags&startsWord != 0 {
				if (letters[i].flags|next.flags)&inWord != 0 {
					class = class.without(excusing)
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
