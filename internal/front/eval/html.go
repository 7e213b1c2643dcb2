package eval

import (
	_ "embed"
	"html/template"
	"io"
	"strconv"
	"strings"
)

//go:embed report.html
var page string

// WriteHTML writes the report as one page that runs no script and loads nothing.
func (r *Report) WriteHTML(w io.Writer) error {
	t, err := template.New("report").Funcs(template.FuncMap{
		"px":     func(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) },
		"failed": func(line string) bool { return strings.HasPrefix(line, "FAIL") },
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, struct {
		*Report
		Tables []table
	}{r, r.tables()})
}
