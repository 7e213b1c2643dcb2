package pii

import "strings"

// A wordList is in lower case, with spaces between its words. Unlike a map, it adds nothing to the start-up of the other
// guards in the module.
type wordList struct {
	words string
	// buckets is filled on first use.
	buckets [][]string
}

const wordBuckets = 256

func bucketOf(word string) int {
	last := len(word) - 1
	return (int(word[0]|0x20)*37 + int(word[last/2]|0x20)*11 + int(word[last]|0x20)*5 + last) % wordBuckets
}

// has ignores the case of ASCII letters.
func (l *wordList) has(word string) bool {
	if l.buckets == nil {
		l.buckets = make([][]string, wordBuckets)
		for listed := range strings.FieldsSeq(l.words) {
			l.buckets[bucketOf(listed)] = append(l.buckets[bucketOf(listed)], listed)
		}
	}
	return word != "" && isOneOf(word, l.buckets[bucketOf(word)]...)
}
