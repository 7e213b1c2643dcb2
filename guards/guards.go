// Package guards holds the built-in guards as the host sees them: manifests and compiled modules.
// Each guard's source is the package of its name, written on sdk/go like anyone's.
package guards

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"path"

	"github.com/BurntSushi/toml"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards/internal/bundle"
)

//go:generate go run ./internal/gen

//go:embed */manifest.toml wasm/*.sum
var files embed.FS

// An embed.FS would copy the bundle each time it is read.
//
//go:embed wasm/builtin.br
var modules []byte

// Manifest describes a built-in guard. It is the file manifest.toml in the guard's package.
type Manifest struct {
	Name    string `json:"name" toml:"-"`
	Summary string `json:"summary"`
	// Module is the folder of modules/ that the guard is built into.
	Module string `json:"-"`
	// AlsoIn is a second module that has the guard, so that a hook with guards of that one need not load both.
	AlsoIn string `json:"-" toml:"also_in"`
	// OwnPatterns is true for a guard whose regular expressions never come from its config.
	OwnPatterns bool `json:"-" toml:"own_patterns"`
	// Private is true for a guard whose findings are not to be kept or shown, whatever a policy does about them.
	Private bool `json:"-"`
	// Stages is nil for a guard that works at all of them.
	Stages []abi.Stage `json:"stages,omitempty"`
	Grant  []string    `json:"grant,omitempty"`
	// History is true for a guard that judges a request by the transcript or the usage before it.
	History bool `json:"history,omitempty"`
	// Recent is true for one that looks only at the latest steps of that.
	Recent bool `json:"-"`
	// Asks is true for one that can answer ask whatever its config.
	Asks bool `json:"-"`
	// Usage is true for one that reads the run's count of tokens.
	Usage bool  `json:"-"`
	Keys  []Key `json:"config" toml:"key"`
}

// Key describes a config key. The host checks a config against these before the guard sees it.
type Key struct {
	Name string `json:"name"`
	// Type is string, strings, integer, number, boolean, duration, table, tables, model (the name of
	// a model, which the guard is granted), json (a table, JSON text, or the path of a JSON file) or lines
	// (a list of strings, or the path of a text file with one on each line; the guard gets the list).
	Type     string   `json:"type"`
	Doc      string   `json:"doc"`
	Required bool     `json:"required,omitempty"`
	Values   []string `json:"values,omitempty"`
	Min      *float64 `json:"min,omitempty"`
	Max      *float64 `json:"max,omitempty"`
	Keys     []Key    `json:"keys,omitempty" toml:"key"`
}

// Names lists the built-in guards in alphabetical order.
func Names() []string {
	manifests, _ := fs.Glob(files, "*/manifest.toml")
	for i, name := range manifests {
		manifests[i] = path.Dir(name)
	}
	return manifests
}

// Find returns a built-in's manifest, or nil if there is none of that name.
func Find(name string) *Manifest {
	text, err := files.ReadFile(name + "/manifest.toml")
	if err != nil {
		return nil
	}
	m := &Manifest{Name: name}
	if meta, err := toml.Decode(string(text), m); err != nil || len(meta.Undecoded()) > 0 {
		panic(fmt.Sprintf("guards: the manifest of %s is broken: %v %v", name, err, meta.Undecoded()))
	}
	return m
}

// Digest returns the SHA-256 of the module that the guard is built into, without unpacking that.
func (m *Manifest) Digest() [sha256.Size]byte {
	text, _ := files.ReadFile("wasm/" + m.Module + ".sum")
	sums, _ := bundle.ParseSums(text)
	return sums.Module
}

// Wasm unpacks the module that the guard is built into, which takes some tens of milliseconds. It is nil for Rule.
func (m *Manifest) Wasm() []byte {
	if m.Module == "" {
		return nil
	}
	wasm, err := bundle.Find(modules, m.Digest())
	if err != nil {
		panic("guards: " + err.Error())
	}
	return wasm
}
