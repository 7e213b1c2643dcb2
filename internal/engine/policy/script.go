package policy

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// The languages of scripts, each named as the package of host/ that links its interpreter.
const (
	Starlark   = "starlark"
	JavaScript = "javascript"
)

const maxScriptBytes = 4 << 20

// languageOf returns the language of a script's file, or "" if it is none.
func languageOf(name string) string {
	switch strings.ToLower(filepath.Ext(name)) {
	case ".star":
		return Starlark
	case ".js", ".mjs":
		return JavaScript
	}
	return ""
}

// Script is what an interpreter runs. As JSON it is the interpreter's config.
type Script struct {
	Language string `json:"-"`
	// File and Source are nil for a rule.
	File   *string         `json:"file,omitempty"`
	Source *string         `json:"source,omitempty"`
	Config json.RawMessage `json:"config"`
}

// Code returns what the script's author wrote: its source, or a rule's config.
func (s *Script) Code() string {
	if s.Source == nil {
		return string(s.Config)
	}
	return *s.Source
}

// finishScript checks a rule's config or decodes a script's file, once the rest of the entry has been read.
func (l *loader) finishScript(g *Guard, config map[string]any) error {
	g.Script.Config = g.Config
	if g.Engine != "" {
		return errors.New(`"engine" applies only to a .wasm file`)
	}
	if g.Path == "" {
		return l.checkConfig(g, config, guards.Rule.Keys)
	}
	text, err := io.ReadAll(textfile.NewReader(bytes.NewReader(g.Wasm)))
	if err != nil {
		return err
	}
	// Words in another encoding would never match, and nothing would show it.
	for i, line := range bytes.Split(text, []byte("\n")) {
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return fmt.Errorf("%s:%d: is not UTF-8; save the file as UTF-8", g.Path, i+1)
		}
	}
	// The name reaches callers in errors, so it leaves the server's folders out.
	g.Script.File, g.Script.Source = new(filepath.Base(g.Path)), new(string(text))
	g.Wasm = nil
	return nil
}
