package paths

import (
	"errors"
	"strconv"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A denial is a glob of the deny list, or of its exceptions. It covers what it matches and everything below that.
type denial struct {
	source string
	// anchor is that of a location, or "./" for the working directory, or "" for any folder.
	anchor, glob string
}

func readDenials(config guard.Value, key string) (list []denial, err error) {
	for _, source := range config.Get(key).Strings() {
		d, err := readDenial(key, source)
		if err != nil {
			return nil, err
		}
		list = append(list, d)
	}
	return list, nil
}

func readDenial(key, source string) (denial, error) {
	l := split(slashed(fold(source)))
	if l.anchor == "" && strings.HasPrefix(slashed(source), "./") {
		l.anchor = "./"
	}
	d := denial{source, l.anchor, strings.TrimPrefix(strings.TrimSuffix(l.rest, "/**")+"/**", "/")}
	if source == "" || l.escapes() || !doublestar.ValidatePattern(d.glob) {
		return d, errors.New(strconv.Quote(key) + ": " + strconv.Quote(source) + ` is not a glob such as ".env", "*.pem" or "/etc/**"`)
	}
	return d, nil
}

// fold removes the differences that some file system ignores.
func fold(p string) string { return strings.ToLower(strings.ToUpper(guard.Fold(p))) }

// bare drops what Windows drops from a name: a stream after a colon, and dots and spaces at the end.
func bare(rest string) string {
	names := strings.Split(rest, "/")
	for i, name := range names {
		name, _, _ = strings.Cut(name, ":")
		if name = strings.TrimRight(name, ". "); name != "" {
			names[i] = name
		}
	}
	return strings.Join(names, "/")
}

func (c *check) denied(l location) (rule string, denied bool) {
	if len(c.deny) == 0 {
		return "", false
	}
	l.rest = fold(l.rest)
	forms := []location{l}
	if plain := bare(l.rest); plain != l.rest {
		forms = append(forms, location{l.anchor, plain})
	}
	for _, l := range forms {
		for _, d := range c.deny {
			if c.covers(d, l) && !c.excepted(d, l) {
				return d.source, true
			}
		}
	}
	return "", false
}

// usualHomes is where ~ may be when the request does not say.
const usualHomes = "{home/*,users/*,root,var/root}/"

func (c *check) covers(d denial, l location) bool {
	if l.escapes() {
		// It has climbed out of an unknown folder, so it may be anywhere.
		for l.escapes() {
			l.rest = strings.TrimPrefix(l.rest[2:], "/")
		}
		return match("**/"+d.glob, l.rest) || match(d.glob, "home/"+l.rest) || match(d.glob, "users/"+l.rest)
	}
	atHome := strings.HasPrefix(l.anchor, "~")
	switch {
	case d.anchor == "":
		return match("**/"+d.glob, l.rest)
	case d.anchor == "./":
		return below(c.project, d.glob, l) || !c.project.absolute() && l.anchor != "" && match("**/"+d.glob, l.rest)
	case d.anchor == "~/":
		return below(c.home, d.glob, l) || atHome && match(d.glob, l.rest) || l.absolute() && match(usualHomes+d.glob, l.rest)
	case atHome:
		return match(d.glob, "root/"+l.rest) || match(d.glob, "home/~/"+l.rest) || match(d.glob, "users/~/"+l.rest)
	}
	return (d.anchor == l.anchor || l.anchor == "?/" || d.anchor == "/" && l.windows()) && match(d.glob, l.rest)
}

func below(folder location, glob string, l location) bool {
	folder.rest = fold(folder.rest)
	return l.under(folder) && match(glob, strings.TrimPrefix(l.rest[len(folder.rest):], "/"))
}

// match takes a glob that ends in /**. The library does not let both that and a * before it match nothing,
// so it would miss .env under .env*/**.
func match(glob, rest string) bool {
	itself := strings.TrimSuffix(glob, "/**")
	return doublestar.MatchUnvalidated(glob, rest) || doublestar.MatchUnvalidated(itself, rest)
}
