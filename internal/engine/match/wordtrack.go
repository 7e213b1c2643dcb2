package match

import (
	"regexp/syntax"
	"unicode/utf8"
)

// A list is a tracker that knows only ASCII's words, and so finds more edges than there are.
// An attempt's state is one more than the slot of the edge that it took last, and 0 at the root.

func (*words) begin(after neighbour) (uint32, bool) {
	if after == afterAlnum {
		return withinWord, true
	}
	return 0, true
}

// withinWord is the root, for the entries that may touch the word before them.
const withinWord = 1<<32 - 1

func isAlnum(r rune) bool { return uint32(r) < utf8.RuneSelf && alnum[r] }

func (w *words) track(from uint32, r rune) (to, note uint32, err error) {
	var last edge
	switch {
	case from == withinWord && isAlnum(r):
		return 0, attemptOver, nil
	case from != withinWord && from != 0:
		last = w.trie.edges[from-1]
	}
	if last.ends() && (!isAlnum(last.on) || !isAlnum(r)) {
		return 0, matchedBefore, nil
	}
	key := keyOf(r)
	if key == ' ' && last.on == ' ' {
		return from, 0, nil
	}
	slot := w.trie.find(last.to, key)
	if w.trie.edges[slot].to == 0 {
		return 0, attemptOver, nil
	}
	return uint32(slot) + 1, 0, nil
}

// sets returns, for each key in the list, the characters that have it.
func (w *words) sets() (sets []runeSet) {
	seen := map[rune]bool{}
	for _, e := range w.trie.edges {
		if e.to != 0 && !seen[e.on] {
			seen[e.on] = true
			sets = append(sets, charactersOf(e.on))
		}
	}
	return sets
}

// strays are the characters whose key is not among their own cases.
const strays = "’İı\t\n\v\f\r\u0085\u00A0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200A" +
	"\u2028\u2029\u202F\u205F\u3000"

// charactersOf is the inverse of keyOf. The set is not sorted.
func charactersOf(key rune) runeSet {
	set := casesOf(key, syntax.FoldCase)
	if key >= utf8.RuneSelf { // every stray's key is ASCII
		return set
	}
	for _, r := range strays {
		if keyOf(r) == key {
			set = append(set, r, r)
		}
	}
	return set
}
