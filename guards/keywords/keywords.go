// Package keywords blocks text that holds a listed word or phrase.
package keywords

import (
	"errors"
	"slices"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Setup reads the keys words and except.
func Setup(config guard.Value) (guard.Func, error) {
	words, longestWord, err := readPhrases(config.Get("words").Strings(), "words")
	if err != nil {
		return nil, err
	}
	except, longestException, err := readPhrases(config.Get("except").Strings(), "except")
	if err != nil {
		return nil, err
	}
	guard.Detail("needs_match", "true")
	guard.Detail("reach", strconv.Itoa(max(longestWord, longestException)+1))
	guard.PerEntry()
	return lists{words, except}.check, nil
}

// lists holds the compiled words and exceptions. An empty list is nil.
type lists struct{ words, except *guard.Pattern }

func (l lists) check(req guard.Request) guard.Verdict {
	if l.words == nil {
		return guard.Pass
	}
	verdict := guard.Pass
	exceptions := sync.OnceValue(func() []guard.Match { return findAll(l.except, req) })
	for m := range l.words.Find(req) {
		if liesWithin(m, exceptions()) {
			continue
		}
		req.Mark(m, "KEYWORD")
		if !verdict.Blocks {
			verdict = guard.Block("keyword in " + req.Place(m))
		}
	}
	return verdict
}

// readPhrases also returns the characters in the longest phrase.
func readPhrases(list []string, key string) (p *guard.Pattern, longest int, err error) {
	for i, phrase := range list {
		folded := strings.TrimSpace(guard.Fold(phrase))
		if folded == "" {
			return nil, 0, errors.New("word " + strconv.Itoa(i+1) + " of " + strconv.Quote(key) + " is blank")
		}
		longest = max(longest, utf8.RuneCountInString(folded))
	}
	if len(list) == 0 {
		return nil, 0, nil
	}
	return new(guard.Words(list...)), longest, nil
}

func findAll(p *guard.Pattern, req guard.Request) []guard.Match {
	if p == nil {
		return nil
	}
	return slices.Collect(p.Find(req))
}

// liesWithin reports whether one of the ranges, which are in order, holds all of m.
func liesWithin(m guard.Match, ranges []guard.Match) bool {
	i := sort.Search(len(ranges), func(i int) bool { return ranges[i].End >= m.End })
	return i < len(ranges) && ranges[i].Start <= m.Start
}
