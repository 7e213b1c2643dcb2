// Package console holds the pages that the server shows in a browser. They are plain modules, served as they are written.
// They hold no data: that comes from the server's routes, under its keys.
package console

import (
	"cmp"
	"embed"
	"net/http"
)

//go:embed *.html *.js *.css
var files embed.FS

// contentPolicy lets a page run no script but its own, and has the browser refuse any string that is assigned as markup.
const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; " +
	"base-uri 'none'; form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// Serve answers with one of the files, or with the page if name is empty.
func Serve(w http.ResponseWriter, r *http.Request, name string) {
	w.Header().Set("Content-Security-Policy", contentPolicy)
	w.Header().Set("X-Frame-Options", "DENY")
	w.Header().Set("Referrer-Policy", "no-referrer")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, files, cmp.Or(name, "console.html"))
}
