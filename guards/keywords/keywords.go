// Package keywords blocks text that holds a listed word or phrase.
package keywords

import (
	"errors"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the key words.
func Setup(config guard.Value) (guard.Func, error) {
	words, longest := config.Get("words").Strings(), 0
	for i, word := range words {
		folded := strings.TrimSpace(guard.Fold(word))
		if folded == "" {
			return nil, errors.New("word " + strconv.Itoa(i+1) + ` of "words" is blank`)
		}
		longest = max(longest, utf8.RuneCountInString(folded))
	}
	guard.Detail("reach", strconv.Itoa(longest+1))
	if len(words) == 0 {
		return func(guard.Request) guard.Verdict { return guard.Pass }, nil
	}
	pattern := guard.Words(words...)
	return func(req guard.Request) guard.Verdict {
		if first, found := pattern.Mark(req, "KEYWORD"); found {
			return guard.Block("keyword in " + req.Place(first))
		}
		return guard.Pass
	}, nil
}
