package eval

import (
	"fmt"
	"strings"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// Document is a report as both the terminal and the page show it.
type Document struct {
	Title, Summary, Digests string
	// Verdict has a line for each threshold and for the errors, each beginning with "ok" or "FAIL".
	Verdict []string
	Files   []string
	Tables  []table
	// Quotes is true if the lists quote their rows.
	Quotes bool
}

// A table is a section of a Document. It has a Head and Rows, or else a List, which a terminal cuts short.
type table struct {
	Title, Note string
	Head        []string
	Rows        [][]string
	Plots       []plot
	List        []item
	// Quotable is true for a list whose rows --show-text would quote.
	Quotable bool
}

type item struct {
	dataset.Place
	Finding, Text string
}

func (t table) isEmpty() bool { return len(t.Rows) == 0 && len(t.List) == 0 }

func listTable(title string, rows []Listed) table {
	t := table{Title: fmt.Sprintf("%s (%d)", title, len(rows)), Quotable: true}
	for _, l := range rows {
		t.List = append(t.List, item{l.Place, strings.Trim(l.Guard+": "+l.Reason, ": "), l.Text})
	}
	return t
}

func errorTable(rows []Listed) table {
	t := listTable("Errors", rows)
	t.Quotable = false
	return t
}

func verdictLines(thresholds []Threshold, errors int, sound bool) (lines []string) {
	for _, t := range thresholds {
		if t.OK {
			lines = append(lines, "ok    "+t.Message)
		} else {
			lines = append(lines, "FAIL  "+t.Message)
		}
	}
	if errors > 0 {
		lines = append(lines, "FAIL  "+count(errors, "error", "errors"))
	} else if !sound {
		lines = append(lines, "FAIL  no guard applied to any row; choose their stage with --stage")
	}
	return lines
}
