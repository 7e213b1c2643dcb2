package eval

import (
	"fmt"
	"strings"

	"github.com/rivo/uniseg"
)

const noteWidth = 110

// Text lays the document out for a terminal, with at most limit rows in each list; 0 shows all.
func (d Document) Text(limit int) string {
	var b strings.Builder
	fmt.Fprintln(&b, d.Summary)
	for _, t := range d.Tables {
		fmt.Fprintf(&b, "\n%s\n", oneLine(t.Title))
		if t.Head != nil {
			writeColumns(&b, append([][]string{t.Head}, t.Rows...))
		} else {
			writeList(&b, t.List, limit)
		}
		writeWrapped(&b, t.Note)
	}
	if len(d.Verdict) > 0 {
		fmt.Fprintf(&b, "\n%s\n", strings.Join(d.Verdict, "\n"))
	}
	return b.String()
}

// oneLine keeps an id or a reason from breaking a table or forging a line of the report.
func oneLine(s string) string { return strings.Join(strings.Fields(s), " ") }

// writeColumns measures cells as a terminal does, which text/tabwriter does not for Chinese.
func writeColumns(b *strings.Builder, rows [][]string) {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], uniseg.StringWidth(oneLine(cell)))
		}
	}
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			cell = oneLine(cell)
			line += "  " + cell + strings.Repeat(" ", widths[i]-uniseg.StringWidth(cell))
		}
		fmt.Fprintln(b, strings.TrimRight(line, " "))
	}
}

func writeList(b *strings.Builder, rows []item, limit int) {
	for i, row := range rows {
		if i == limit && limit > 0 {
			fmt.Fprintf(b, "  and %d more; --limit 0 lists them all\n", len(rows)-limit)
			return
		}
		place, finding, text := oneLine(row.String()), oneLine(row.Finding), oneLine(row.Text)
		fmt.Fprintln(b, strings.TrimRight("  "+place+"  "+finding, " "))
		if text != "" {
			fmt.Fprintln(b, "      "+text)
		}
	}
}

func writeWrapped(b *strings.Builder, text string) {
	line := " "
	for word := range strings.FieldsSeq(text) {
		if len(line)+len(word) >= noteWidth {
			fmt.Fprintln(b, line)
			line = " "
		}
		line += " " + word
	}
	if text != "" {
		fmt.Fprintln(b, line)
	}
}
