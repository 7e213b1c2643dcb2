package pii

import (
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards/internal/scan"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const (
	maxHeaderBytes  = 1024
	maxHeadingBytes = 48
	maxHeadingWords = 4
)

// delimiters part the cells of a row. Two spaces stand for any wider gap, and a line feed for a table of one column.
var delimiters = [...]string{"|", ",", "\t", ";", "，", "  ", "\n"}

// A table gives, in order, the cells that lie under a label. Its offsets are in the text, unfolded.
type table struct {
	text      string
	delimiter string
	// headings has a nil label for a column that is not read.
	headings []phrase
	// start is that of the header, and next that of the first row not yet split.
	start, next int
	// bounded keeps to the cells that have the header within the reach.
	bounded bool

	row    []guard.Match
	column int
}

var cellEnds = scan.Of("|,;\t\n")

// mayEndHeading reports whether a cell ends soon after a label that ends at s[i].
func mayEndHeading(s string, i int) bool {
	for stop := min(len(s), i+len(" number\" |")); i < stop; i++ {
		if cellEnds[s[i]] || s[i] == ' ' && scan.At(s, i+1) == ' ' {
			return true
		}
	}
	return false
}

// lineAround returns the line that holds text[at]. It is not ok if it is too long for a header.
func lineAround(text string, at int) (line guard.Match, ok bool) {
	from, to := max(0, at-maxHeaderBytes), min(len(text), at+maxHeaderBytes)
	line = guard.Match{Start: from + strings.LastIndexByte(text[from:at], '\n') + 1, End: to}
	if n := strings.IndexByte(text[at:to], '\n'); n >= 0 {
		line.End = at + n
	}
	return line, line.End < len(text) && line.End-line.Start < maxHeaderBytes
}

// tableUnder returns the table that has line as its header, or nil.
func (b *phrasebook) tableUnder(text string, line guard.Match) *table {
	if !mayBeHeader(text[line.Start:line.End]) {
		return nil
	}
	for _, delimiter := range delimiters {
		if !strings.Contains(text[line.Start:line.End+1], delimiter) {
			continue
		}
		t := table{text: text, delimiter: delimiter, start: line.Start, next: line.End + 1}
		t.split(line)
		if t.readHeadings(b) {
			t.row = t.row[:0]
			return new(t)
		}
	}
	return nil
}

// mayBeHeader rules out most prose and code within a few words, before the line is split in each way.
func mayBeHeader(line string) bool {
	spaces, length := 0, 0
	for i := range len(line) {
		switch c := line[i]; {
		case c == '=', c == '{', c == '}', spaces > maxHeadingWords+1, length > maxHeadingBytes:
			return false
		case cellEnds[c], c == ' ' && scan.At(line, i+1) == ' ', c == "，"[0] && strings.HasPrefix(line[i:], "，"):
			spaces, length = 0, 0
		case c == ' ':
			spaces++
		default:
			length++
		}
	}
	return true
}

// readHeadings reports whether the row is made of short names, one of them a label.
func (t *table) readHeadings(b *phrasebook) (labelled bool) {
	for _, cell := range t.row {
		heading := t.text[cell.Start:cell.End]
		if len(heading) > maxHeadingBytes || strings.Count(heading, " ") >= maxHeadingWords {
			return false
		}
	}
	for _, cell := range t.row {
		p := b.heading(t.text[cell.Start:cell.End])
		t.headings = append(t.headings, p)
		labelled = labelled || p.label != nil
	}
	t.trustNames()
	// A lone word over some lines is too little to make those lines names.
	return labelled && (len(t.row) > 1 || t.headings[0].kind != personName)
}

// trustNames takes a column headed "name" to be of people if another holds their details.
func (t *table) trustNames() {
	isPersonal := false
	for i, cell := range t.row {
		p := t.headings[i]
		isDetail := p.label != nil && p.kind != personName && p.force != hints && p.text != "address"
		isPersonal = isPersonal || isDetail || isOneOf(t.text[cell.Start:cell.End], "email", "e-mail", "age", "dob", "gender")
	}
	for i, p := range t.headings {
		if isPersonal && p.label != nil && p.kind == personName {
			t.headings[i] = phrase{"full name", &label{kind: personName, force: states}}
		}
	}
}

// heading returns the label that a heading ends with, as in "Home phone no.".
func (b *phrasebook) heading(s string) phrase {
	for i := range len(s) {
		p, end := b.at(s, i)
		if p.label == nil || p.isPartOfName(s, i) {
			continue
		}
		v := slot{phrase: p, s: s, start: end}
		v.skipLink()
		if strings.Trim(s[v.start:], "0123456789") == "" {
			return p
		}
	}
	return phrase{}
}

// split sets the row to the cells of a line. A delimiter within double quotes parts nothing.
func (t *table) split(line guard.Match) {
	t.row, t.column = t.row[:0], 0
	line = t.trim(line, " \r")
	start, quoted := line.Start, false
	for i := line.Start; i < line.End && len(t.row) < maxHeaderBytes; i++ {
		switch c := t.text[i]; {
		case c == '"' && t.delimiter != "|":
			quoted = !quoted
		case c == t.delimiter[0] && !quoted && strings.HasPrefix(t.text[i:], t.delimiter):
			if t.delimiter != "  " || i > start {
				t.row = append(t.row, t.trim(guard.Match{Start: start, End: i}, cellPadding))
			}
			start = i + len(t.delimiter)
		}
	}
	t.row = append(t.row, t.trim(guard.Match{Start: min(start, line.End), End: line.End}, cellPadding))
}

const cellPadding = " \t\"'*`"

func (t *table) trim(m guard.Match, padding string) guard.Match {
	rest := strings.TrimLeft(t.text[m.Start:m.End], padding)
	m.Start = m.End - len(rest)
	m.End = m.Start + len(strings.TrimRight(rest, padding))
	return m
}

// nextRow reports whether the table goes on. It ends at a line that has another number of cells.
func (t *table) nextRow() bool {
	for t.next < len(t.text) {
		content, _, _ := strings.Cut(t.text[t.next:], "\n")
		line := guard.Match{Start: t.next, End: t.next + len(content)}
		// The line feeds on both sides count too.
		if t.bounded && utf8.RuneCountInString(t.text[t.start:line.End])+2 > reach {
			return false
		}
		isBlank := strings.TrimSpace(content) == ""
		if !isBlank && strings.Trim(content, "-=+|: \r") == "" {
			t.next = line.End + 1
			continue
		}
		t.split(line)
		leavesList := len(t.headings) == 1 && countDigits(content) == 0
		if isBlank || leavesList || len(t.row) != len(t.headings) {
			return false
		}
		t.next = line.End + 1
		return true
	}
	return false
}

// peek returns the next cell under a label, and stays on it. It is not ok once the table has ended.
func (t *table) peek() (cell guard.Match, heading phrase, ok bool) {
	for ; t.column < len(t.row) || t.nextRow(); t.column++ {
		cell, heading = t.row[t.column], t.headings[t.column]
		if heading.label != nil && cell.End > cell.Start {
			return cell, heading, true
		}
	}
	return guard.Match{}, phrase{}, false
}

// itemInCell reads a cell that starts at s[start] and ends s.
func itemInCell(heading phrase, s string, start int) item {
	if heading.force != heads {
		v := slot{phrase: heading, s: s, start: start, assigned: true, inCell: true}
		if end := v.read(); end > 0 {
			return item{heading.kind, start, end}
		}
		return item{}
	}
	first := phoneOpening.Skip(s, start)
	if !scan.IsDigit(scan.At(s, first)) {
		return item{}
	}
	n := number{s: s, start: first, asked: true}
	switch heading.kind {
	case phone:
		n.nearest.kind = cuePhone
	case usSSN:
		n.nearest.kind = cueSSN
	case creditCard:
		n.nearest.kind = cueCard
	}
	return n.item()
}

var phoneOpening = scan.Of("+(")
