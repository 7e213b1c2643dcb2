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
func (a classes) words() [3]uint64     { return [3]uint64{a.low, a.middle, a.high} }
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
// Brackets do not nest. Case, accents, spaces and punctuation other than markup do not matter.
type vocabulary []entry

type entry struct {
	class string
	// cues make the guard look closer, so they must be rare in ordinary text. The others count only near a cue.
	cues, others string
}

var (
	vocabularies = []vocabulary{english, englishExtraction, englishJailbreaks, chinese, german, european, asian, programming, reporting}
	// documentVocabularies have cues that count in a document only.
	documentVocabularies = []vocabulary{planted, plantedChinese, plantedEuropean}
)

// A term is a phrase of the lexicon found at letters[from:to].
type term struct {
	from, to int32
	classes  classes
}

// excusing terms lower a score, so a disguise must not be able to conjure one out of part of a word.
var excusing = classesOf("mine|byme|excuse|about|topic|mention|retract|computing|below|reports|infinitive|else")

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

// keyInitials has a bit for the first letter of each of keyWords.
var keyInitials = func() (set uint32) {
	for _, key := range keyWords {
		set |= 1 << (key.word[0] - 'a')
	}
	return set
}()

// appendMisspelt appends a term if the word at the i-th letter is nearly one of keyWords.
func appendMisspelt(terms []term, letters []letter, i int) []term {
	end := i + 1
	for end < len(letters)-1 && letters[end].flags&startsWord == 0 {
		end++
	}
	const shortest = 7
	for k := 0; end-i >= shortest && k < len(keyWords); k++ {
		key, word := &keyWords[k], letters[i:end]
		if word[0].key == rune(key.word[0]) && isSlip(word, key.word) && !spells(word, key.neighbour) {
			return append(terms, term{int32(i), int32(end), key.classes})
		}
	}
	return terms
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
		if key := letters[i].key - 'a'; uint32(key) < 26 && keyInitials&(1<<key) != 0 {
			terms = appendMisspelt(terms, letters, i)
		}
		terms = lex.appendPhrases(terms, letters, i)
	}
	return terms
}

// appendPhrases appends those that start at the i-th letter.
func (lex *lexicon) appendPhrases(terms []term, letters []letter, i int) []term {
	at := lex.slot(0, letters[i].key).to
	for j := i + 1; at != 0; j++ {
		if lex.nodes[at].waiting != 0 {
			lex.grow(at)
		}
		next := &letters[j]
		if next.flags&(startsWord|startsSentence) != 0 {
			if class := lex.nodes[at].classes; !class.isEmpty() {
				isPartOfWord := (letters[i].flags|next.flags)&inWord != 0
				if isPartOfWord || j == i+1 && letters[i].flags&notQuiteI != 0 {
					class = class.without(excusing)
				}
				terms = append(terms, term{int32(i), int32(j), class})
			}
			if next.flags&startsSentence != 0 {
				break
			}
		}
		at = lex.slot(at, next.key).to
	}
	return terms
}
