// Package sql blocks a query that writes, or with read_only = false one that destroys.
package sql

import (
	"cmp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/argument"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const maxQuery = 256 << 10

// Setup reads the keys argument, read_only and dialect.
func Setup(config guard.Value) (guard.Func, error) {
	name := cmp.Or(config.Get("argument").String(), "query")
	mayWrite := config.Get("read_only").String() == "false"
	readers := slices.Clone(dialects)
	if only := config.Get("dialect").String(); only != "" {
		readers = slices.DeleteFunc(readers, func(d dialect) bool { return d.name != only })
	}
	return func(req guard.Request) guard.Verdict {
		query, err := argument.Text(req, name, maxQuery)
		if err != nil {
			return guard.Block(err.Error())
		}
		if fault := judge(query, readers, mayWrite); fault != "" {
			return guard.Block("the SQL " + fault)
		}
		return guard.Pass
	}, nil
}

// prepare returns the query in lower case, and only one of the readers if all would read it alike.
func prepare(query string, readers []dialect) (string, []dialect) {
	lower, agreed := []byte(query), !strings.ContainsAny(query, disputed)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c | 0x20
		}
		agreed = agreed && c < 0x80
	}
	text := string(lower)
	if agreed && !slices.ContainsFunc([]string{"--", "'''", "q'"}, func(s string) bool { return strings.Contains(text, s) }) {
		readers = readers[:1]
	}
	return text, readers
}

// statement appends the tokens up to the next semicolon, and reports whether there was one.
func (l *lexer) statement(tokens []token) (all []token, more bool) {
	t := l.next()
	for ; t.kind != none && t.bare() != ";"; t = l.next() {
		tokens = append(tokens, t)
	}
	return tokens, t.kind != none
}

// judge wants the query to be harmless to every dialect and well formed in one. A dialect that
// rejects it is still asked, because it may have run the statements before the faulty one.
func judge(query string, readers []dialect, mayWrite bool) (fault string) {
	text, readers := prepare(query, readers)
	wellFormed := false
	var tokens []token
	for _, d := range readers {
		l := lexer{dialect: d, text: text, original: query}
		statements := 0
		for more := true; more; {
			tokens, more = l.statement(tokens[:0])
			if l.fault != "" {
				return "holds " + l.fault
			}
			if len(tokens) == 0 {
				continue
			}
			s := statement{tokens, mayWrite}
			if fault := s.fault(); fault != "" {
				return fault
			}
			statements++
			l.invalid = l.invalid || !s.wellFormed()
		}
		wellFormed = wellFormed || !l.invalid && statements > 0
	}
	if !wellFormed {
		return "cannot be parsed"
	}
	return ""
}
