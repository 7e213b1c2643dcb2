package cli

import (
	"encoding/json"
	"io"
	"os"
	"strings"
	"unicode"

	"golang.org/x/term"

	"github.com/guardrail/guardrail/host"
)

// printable keeps a guard's reason or a user's text from sending escape codes to the terminal.
func printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) {
			return unicode.ReplacementChar
		}
		return r
	}, s)
}

func isTerminal(stream any) bool {
	f, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(f.Fd()))
}

// painted returns a verdict's name, in its colour if w is a terminal.
func painted(w io.Writer, verdict host.Verdict) string {
	if !isTerminal(w) || os.Getenv("NO_COLOR") != "" {
		return string(verdict)
	}
	colour := map[host.Verdict]string{host.Pass: "32", host.Block: "31", host.Ask: "33", host.Error: "35"}[verdict]
	return "\x1b[1;" + colour + "m" + string(verdict) + "\x1b[0m"
}

// printJSON writes v on one line.
func printJSON(w io.Writer, v any) error {
	e := json.NewEncoder(w)
	e.SetEscapeHTML(false)
	return e.Encode(v)
}
