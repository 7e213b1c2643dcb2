// Package suggest words the error for a misspelt name.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

const longestName = 64

// Unknown reports that name is not a known what, with the nearest valid name or else all of them.
func Unknown[S ~string](what string, name S, valid []S) error {
	if len(name) > longestName {
		return fmt.Errorf("unknown %s; want %s", what, List(valid))
	}
	best, bestDistance := S(""), max(2, len(name)/3)+1
	for _, candidate := range valid {
		if d := levenshtein.ComputeDistance(strings.ToLower(string(name)), string(candidate)); d < bestDistance {
			best, bestDistance = candidate, d
		}
	}
	switch {
	case best != "":
		return fmt.Errorf("unknown %s %q; did you mean %q?", what, name, best)
	case len(valid) == 0:
		return fmt.Errorf("unknown %s %q; there are none", what, name)
	}
	return fmt.Errorf("unknown %s %q; want %s", what, name, List(valid))
}

// List joins names as "a, b or c".
func List[S ~string](names []S) string {
	var b strings.Builder
	for i, name := range names {
		switch {
		case i == 0:
		case i == len(names)-1:
			b.WriteString(" or ")
		default:
			b.WriteString(", ")
		}
		b.WriteString(string(name))
	}
	return b.String()
}
