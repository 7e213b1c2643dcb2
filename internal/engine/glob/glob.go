// Package glob is the one dialect of globs, for policies and built-in guards alike.
// It matches names against patterns with *, ? and [classes], in which * also matches a slash.
package glob

import (
	"errors"
	"path"
	"strconv"
	"strings"
)

// Glob is a valid pattern.
type Glob struct{ Source, exact, lower string }

// List is several patterns, of which one must match.
type List []Glob

// Compile reads the patterns of the config key that it is given the name of.
func Compile(key string, patterns []string) (List, error) {
	list := make(List, len(patterns))
	for i, source := range patterns {
		exact := hideSlashes(strings.ReplaceAll(source, "[!", "[^"))
		list[i] = Glob{source, exact, strings.ToLower(exact)}
		_, exactErr := path.Match(exact, "")
		if _, err := path.Match(list[i].lower, ""); err != nil || exactErr != nil || source == "" {
			return nil, errors.New(strconv.Quote(key) + ": " + strconv.Quote(source) +
				` is not a glob; write a name with *, ? or [a-z] in it, and \ before a literal one`)
		}
	}
	return list, nil
}

// Names is Compile for tools' names. It refuses several in one string, which would match no tool.
func Names(key string, patterns []string) (List, error) {
	for _, source := range patterns {
		if strings.ContainsAny(source, ",|，、") || source != strings.TrimSpace(source) {
			return nil, errors.New(strconv.Quote(key) + ": " + strconv.Quote(source) +
				` is not one name; give each its own string, with no space around it, as in ["bash", "sh"]`)
		}
	}
	return Compile(key, patterns)
}

// hideSlashes keeps slashes from path.Match, whose * would stop at them.
func hideSlashes(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\x00", "\uFFFD"), "/", "\x00")
}

// Match reports whether the name matches, in the same letter case.
func (g Glob) Match(name string) bool {
	matched, _ := path.Match(g.exact, hideSlashes(name))
	return matched
}

// MatchAnyCase reports whether the name matches in any letter case.
func (g Glob) MatchAnyCase(name string) bool {
	// Upper case first, so that the long s and the dotless i end as plain letters.
	matched, _ := path.Match(g.lower, hideSlashes(strings.ToLower(strings.ToUpper(name))))
	return matched
}

// Match reports whether a pattern matches the name, in the same letter case.
func (l List) Match(name string) bool {
	for _, g := range l {
		if g.Match(name) {
			return true
		}
	}
	return false
}

// FindAnyCase returns the first pattern that matches the name in any letter case.
func (l List) FindAnyCase(name string) (source string, found bool) {
	for _, g := range l {
		if g.MatchAnyCase(name) {
			return g.Source, true
		}
	}
	return "", false
}
