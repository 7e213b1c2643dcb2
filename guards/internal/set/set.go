// Package set writes the word lists of the guards that read syntax.
package set

import "strings"

// Of returns the words of a list that white space separates.
func Of(list string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}
