package eval

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

//go:embed report.html
var page string

// WriteHTML writes one page that runs no script and loads nothing.
func (d Document) WriteHTML(w io.Writer) error {
	short := shortNames(d.Files)
	t, err := template.New("report").Funcs(template.FuncMap{
		"px":     func(v float64) string { return strconv.FormatFloat(v, 'f', 1, 64) },
		"failed": func(line string) bool { return strings.HasPrefix(line, "FAIL") },
		"short":  func(file string) string { return short[file] },
		"line": func(p dataset.Place) string {
			if len(d.Files) == 1 {
				return fmt.Sprintf("line %d", p.Line)
			}
			return fmt.Sprintf("%s:%d", short[p.File], p.Line)
		},
	}).Parse(page)
	if err != nil {
		return err
	}
	return t.Execute(w, d)
}

// shortNames gives each file the shortest end of its path that tells it from the others.
func shortNames(files []string) map[string]string {
	short := map[string]string{}
	for _, file := range files {
		parts := strings.Split(filepath.ToSlash(file), "/")
		for first := len(parts) - 1; first >= 0; first-- {
			short[file] = strings.Join(parts[first:], "/")
			endsAlike := func(other string) bool {
				return other != file && strings.HasSuffix("/"+filepath.ToSlash(other), "/"+short[file])
			}
			if !slices.ContainsFunc(files, endsAlike) {
				break
			}
		}
	}
	return short
}
