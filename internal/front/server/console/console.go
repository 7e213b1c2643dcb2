// Package console holds the pages that the server shows in a browser.
package console

import (
	"embed"
	"net/http"
)

//go:embed *.html *.js *.css
var files embed.FS

// Serve answers with one of the files, under a policy that lets it run no script but its own.
func Serve(w http.ResponseWriter, r *http.Request, name string) {
	w.Header().Set("Content-Security-Policy",
		"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'")
	w.Header().Set("Cache-Control", "no-cache")
	http.ServeFileFS(w, r, files, name)
}
