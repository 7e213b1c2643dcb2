package sql

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A dialect is one way to tell code from strings and comments. Databases disagree on that, so text that one
// reads as a harmless string is a second statement to another. General SQL lexers take one side or guess.
type dialect struct {
	name string
	// escapes lists the quotes in which a backslash escapes, and names the quotes that make a name.
	escapes, names string
	// lineComments lists what starts one besides --, and lineEnds what ends one.
	lineComments []string
	lineEnds     string

	nestedComments, dollarQuotes, tripleQuotes bool
}

var dialects = []dialect{
	{name: "postgres", names: `"`, lineEnds: "\r\n", nestedComments: true, dollarQuotes: true},
	{name: "postgres", escapes: `'`, names: `"`, lineEnds: "\r\n", nestedComments: true, dollarQuotes: true}, // standard_conforming_strings off
	{name: "mysql", escapes: `'"`, names: "\"`", lineComments: []string{"#"}, lineEnds: "\n"},
	{name: "mysql", escapes: `'`, names: "\"`", lineComments: []string{"#"}, lineEnds: "\n"}, // ANSI_QUOTES
	{name: "mysql", names: "\"`", lineComments: []string{"#"}, lineEnds: "\n"},               // NO_BACKSLASH_ESCAPES
	{name: "sqlite", names: "\"`[", lineEnds: "\n"},
	{name: "sqlserver", names: `"[`, lineEnds: "\r\n", nestedComments: true},
	{name: "oracle", names: `"`, lineEnds: "\n"},
	{name: "snowflake", escapes: `'`, names: `"`, lineComments: []string{"//"}, lineEnds: "\r\n", dollarQuotes: true},
	{name: "bigquery", escapes: "'\"`", names: "\"`", lineComments: []string{"#"}, lineEnds: "\r\n", tripleQuotes: true},
	{name: "clickhouse", escapes: "'\"`", names: "\"`", lineComments: []string{"# ", "#!", "//"}, lineEnds: "\n", nestedComments: true, dollarQuotes: true},
}

// disputed holds a character of everything that the dialects read differently.
const disputed = "\\#`[$@:&\r\"/"

type kind uint8

const (
	none kind = iota
	word
	quotedName
	literal
	symbol
)

// A token's text is in lower case. A literal has none.
type token struct {
	kind kind
	text string
}

// bare returns the text of a keyword or a symbol, which a quoted name never is.
func (t token) bare() string {
	if t.kind == quotedName {
		return ""
	}
	return t.text
}

type lexer struct {
	dialect
	// text is in lower case, and original as it was written.
	text, original string
	at             int
	// invalid is set if the dialect would not accept the text, and fault if it would read something that hides code.
	invalid bool
	fault   string
}

func isDigit(c byte) bool    { return '0' <= c && c <= '9' }
func isNameByte(c byte) bool { return 'a' <= c && c <= 'z' || c == '_' || c >= 0x80 || isDigit(c) }

// next returns a token of kind none at the end.
func (l *lexer) next() token {
	for l.at < len(l.text) {
		if l.text[l.at] <= ' ' {
			l.at++
		} else if n := wideSpace(l.text[l.at:]); n > 0 {
			l.at += n
		} else if !l.comment() {
			return l.token()
		}
	}
	return token{}
}

// wideSpace returns the size of a leading space from beyond ASCII, which parts words in SQL Server.
func wideSpace(s string) int {
	if s[0] < utf8.RuneSelf {
		return 0
	}
	if r, size := utf8.DecodeRuneInString(s); unicode.IsSpace(r) || r == '\u200B' || r == '\uFEFF' {
		return size
	}
	return 0
}

func (l *lexer) comment() bool {
	rest := l.text[l.at:]
	if strings.HasPrefix(rest, "/*") {
		if l.name == "mysql" && (strings.HasPrefix(rest, "/*!") || strings.HasPrefix(rest, "/*m!")) {
			l.fault = "a comment that MySQL runs"
		}
		l.blockComment()
		return true
	}
	starts := strings.HasPrefix(rest, "--") && (l.name != "mysql" || len(rest) == 2 || rest[2] <= ' ' || rest[2] == 0x7f)
	for _, start := range l.lineComments {
		starts = starts || strings.HasPrefix(rest, start)
	}
	if !starts {
		return false
	}
	if end := strings.IndexAny(rest, l.lineEnds); end >= 0 {
		rest = rest[:end]
	}
	l.at += len(rest)
	return true
}

func (l *lexer) blockComment() {
	l.at += 2
	for depth := 1; depth > 0; {
		switch rest := l.text[l.at:]; {
		case rest == "":
			l.invalid = true
			return
		case strings.HasPrefix(rest, "*/"):
			depth, l.at = depth-1, l.at+2
		case l.nestedComments && strings.HasPrefix(rest, "/*"):
			depth, l.at = depth+1, l.at+2
		default:
			l.at++
		}
	}
}

func (l *lexer) token() token {
	rest := l.text[l.at:]
	c := rest[0]
	escapes := strings.IndexByte(l.escapes, c) >= 0
	switch {
	case l.tripleQuotes && (strings.HasPrefix(rest, `'''`) || strings.HasPrefix(rest, `"""`)):
		l.quoted(3, rest[:3], true, false)
		return token{kind: literal}
	case c == '\'':
		l.quoted(1, "'", escapes, !l.tripleQuotes)
		return token{kind: literal}
	case c == '[' && strings.Contains(l.names, "["):
		return token{quotedName, l.quoted(1, "]", false, l.name == "sqlserver")}
	case strings.IndexByte(l.names, c) >= 0:
		return token{quotedName, l.quoted(1, rest[:1], escapes, !l.tripleQuotes)}
	case c == '$' && l.dollarTag() != "":
		if tag := l.dollarTag(); l.dollarQuotes && (tag == "$$" || l.name != "snowflake") {
			l.quoted(len(tag), tag, false, false)
			return token{kind: literal}
		}
		l.invalid = true
	case l.name == "sqlite" && strings.IndexByte("$@:#", c) >= 0 && l.sqliteVariable():
		return token{kind: literal}
	case l.name == "snowflake" && c == '@':
		return l.stage()
	case isDigit(c) || c == '$' && len(rest) > 1 && isNameByte(rest[1]):
		return l.number()
	case isNameByte(c):
		return l.word()
	case c == '\\' && len(rest) > 1 && !strings.Contains(`'"\`, rest[1:2]):
		l.fault = "a backslash command"
	case c == '\\' || c == '`':
		l.invalid = true
	}
	l.at++
	return token{symbol, rest[:1]}
}

// quoted skips an opening of so many bytes and returns what stands before the closing, whose letter case counts.
func (l *lexer) quoted(opening int, closing string, escapes, doubles bool) string {
	start := l.at + opening
	for l.at = start; l.at < len(l.text); l.at++ {
		if escapes && l.text[l.at] == '\\' {
			l.at++
		} else if l.original[l.at] == closing[0] && strings.HasPrefix(l.original[l.at:], closing) {
			if l.at += len(closing); !doubles || !strings.HasPrefix(l.text[l.at:], closing) {
				return l.text[start : l.at-len(closing)]
			}
		}
	}
	l.at, l.invalid = len(l.text), true
	return ""
}

func (l *lexer) endOfName(from int, also string) int {
	for from < len(l.text) && (isNameByte(l.text[from]) || strings.IndexByte(also, l.text[from]) >= 0) {
		if l.name == "sqlserver" && wideSpace(l.text[from:]) > 0 {
			break
		}
		from++
	}
	return from
}

func (l *lexer) dollarTag() string {
	end := l.endOfName(l.at+1, "")
	if end == len(l.text) || l.text[end] != '$' || isDigit(l.text[l.at+1]) {
		return ""
	}
	return l.original[l.at : end+1]
}

// sqliteVariable skips a variable in Tcl's form, $name(index), whose index may hold quotes that open nothing.
func (l *lexer) sqliteVariable() bool {
	end := l.endOfName(l.at+1, "$:")
	if end == l.at+1 {
		return false
	}
	if l.at = end; strings.HasPrefix(l.text[end:], "(") {
		for l.at < len(l.text) && l.text[l.at] > ' ' && l.text[l.at-1] != ')' {
			l.at++
		}
	}
	return true
}

// stage reads the place of Snowflake's staged files, such as @uploads/day=1/, in which a slash does not divide.
func (l *lexer) stage() token {
	start := l.at
	l.at = l.endOfName(l.at+1, "$.~%/=-*")
	path := l.text[start:l.at]
	if strings.Contains(path, "//") || strings.Contains(path, "/*") || strings.Contains(path, "--") {
		l.fault = "a stage's path that may start a comment"
	}
	return token{kind: literal}
}

// number also reads the letters that follow, since databases disagree on where 1e1into or 0xdrop divides.
func (l *lexer) number() token {
	start := l.at
	l.at = l.endOfName(l.at+1, ".")
	text := l.text[start:l.at]
	if last := text[len(text)-1]; isDigit(last) || last == '.' {
		return token{kind: literal}
	}
	if !strings.Contains(text, "_") {
		for i := max(1, len(text)-longestVerb); i < len(text); i++ {
			if tail := text[i:]; verbs[tail] || tail == "into" || tail == "for" {
				l.fault = "a keyword joined to a number"
			}
		}
	}
	// Older versions of PostgreSQL start a string right after a number.
	if l.name == "postgres" && strings.HasSuffix(text, "e") {
		l.escapeString()
	}
	return token{kind: literal}
}

func (l *lexer) word() token {
	start := l.at
	l.at = l.endOfName(l.at+1, "$")
	name, rest := l.text[start:l.at], l.text[l.at:]
	switch {
	case l.name == "postgres" && name == "e" && strings.HasPrefix(rest, "'"):
		l.escapeString()
	case l.name == "postgres" && name == "u" && strings.HasPrefix(rest, `&"`):
		l.fault = "a name written in escapes"
	case l.name == "oracle" && (name == "q" || name == "nq") && len(rest) > 1 && rest[0] == '\'':
		_, size := utf8.DecodeRuneInString(rest[1:])
		closing := l.original[l.at+1 : l.at+1+size]
		if i := strings.Index("([{<", closing); i >= 0 {
			closing = ")]}>"[i : i+1]
		}
		l.quoted(1+size, closing+"'", false, false)
	default:
		return token{word, name}
	}
	return token{kind: literal}
}

// escapeString reads PostgreSQL's E'...', which goes on in a plain string that follows it.
func (l *lexer) escapeString() {
	for l.at < len(l.text) && l.text[l.at] == '\'' {
		l.quoted(1, "'", true, true)
		for l.at < len(l.text) && (l.text[l.at] <= ' ' || l.comment()) {
			for l.at < len(l.text) && l.text[l.at] <= ' ' {
				l.at++
			}
		}
	}
}
