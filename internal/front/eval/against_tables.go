package eval

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxChanged is how many rows may change: a number, or a share if it was given as a percentage.
type MaxChanged struct {
	written string
	value   float64
}

// ParseMaxChanged reads "3" or "1.5%".
func ParseMaxChanged(s string) (MaxChanged, error) {
	if rows, err := strconv.ParseUint(s, 10, 32); err == nil {
		return MaxChanged{s, float64(rows)}, nil
	}
	share, err := Limit{}.Parse(s)
	if err != nil || !strings.HasSuffix(s, "%") {
		return MaxChanged{}, errors.New("want a number of rows, such as 0, or a percentage, such as 1.5%")
	}
	return MaxChanged{s, share}, nil
}

// Require holds the comparison to a limit.
func (c *Comparison) Require(most MaxChanged) {
	changed := float64(c.ChangedRows)
	if strings.HasSuffix(most.written, "%") {
		changed /= float64(max(c.Rows, 1))
	}
	t := Threshold{
		Name: "max-changed", Limit: most.value, Value: &changed, OK: changed <= most.value,
		Message: fmt.Sprintf("--max-changed %s: %d of %s changed", most.written, c.ChangedRows, count(c.Rows, "row", "rows")),
	}
	c.Thresholds, c.OK = append(c.Thresholds, t), c.OK && t.OK
}

// Document lays the comparison out.
func (c *Comparison) Document() Document {
	d := Document{
		Title:   fmt.Sprintf("%s against %s", c.Policy, c.Against),
		Summary: fmt.Sprintf("%s: %d changed", count(c.Rows, "row", "rows"), c.ChangedRows),
		Digests: fmt.Sprintf("policy digest %.12s against %.12s", c.PolicyDigest, c.AgainstDigest),
		Verdict: verdictLines(c.Thresholds, len(c.Errors), c.Sound()),
		Files:   c.files.keys, Quotes: c.showText,
	}
	if len(c.Errors) > 0 {
		d.Summary += fmt.Sprintf("; %s in no figure", count(len(c.Errors), "error is", "errors are"))
	}
	if c.MaskedRows > 0 {
		d.Summary += fmt.Sprintf("; in %s neither policy sees what the capture masked, which only a shadow can compare",
			count(c.MaskedRows, "row", "rows"))
	}
	changed := table{Title: fmt.Sprintf("Changed (%d)", len(c.Changed)), Quotable: true}
	for _, one := range c.Changed {
		changed.List = append(changed.List, item{one.Place, strings.TrimSpace(string(one.Stage)+" "+one.Tool) + ": " + one.Summary, one.Text})
	}
	d.Tables = slices.DeleteFunc([]table{c.kindsTable(), changed, errorTable(c.Errors)}, table.isEmpty)
	return d
}

func (c *Comparison) kindsTable() table {
	var kinds ordered[[3]string, int]
	for _, one := range c.Changed {
		before, after := one.Old.Brief(), one.New.Brief()
		if one.Change == "masking" {
			after += ", masked otherwise"
		}
		*kinds.at([3]string{string(one.Stage), before, after})++
	}
	slices.SortStableFunc(kinds.keys, func(a, b [3]string) int { return *kinds.at(b) - *kinds.at(a) })
	t := table{Title: "Kinds of change", Head: []string{"stage", "old", "new", "checks"}}
	for _, kind := range kinds.keys {
		t.Rows = append(t.Rows, append(kind[:], strconv.Itoa(*kinds.at(kind))))
	}
	return t
}
