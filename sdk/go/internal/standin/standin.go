// Package standin joins package guard, outside WebAssembly, to package guardtest.
package standin

import (
	"sync"
	"time"

	"github.com/guardrail/guardrail/abi"
)

// Host does natively what the ABI's imports do. A method panics where the import would trap.
type Host interface {
	Read(path string) string
	Kind(path string) abi.Kind
	Count(path string) int
	Fail(reason string)
	Log(message string)
	Detail(key, value string)
	Span(start, end int, label string)
	Compile(pattern Pattern) int
	Find(pattern int32, text *string, skip int, out [][2]int32) int
	Fold(text string) string
	Take(key string, limit int, window time.Duration) bool
	Model(name, request string)
}

// Pattern is a pattern's source.
type Pattern struct {
	Source string
	Syntax abi.Syntax
}

var (
	// running makes calls take turns, as they do in an instance.
	running  sync.Mutex
	current  Host
	patterns []Pattern
)

// Run calls f with host as the current one.
func Run(host Host, f func()) {
	running.Lock()
	defer running.Unlock()
	current = host
	defer func() { current = nil }()
	f()
}

// Current returns the host of the call under way.
func Current() Host {
	if current == nil {
		panic("guard: there is no host outside WebAssembly; run the guard through package guardtest")
	}
	return current
}

// Declare returns a handle for a pattern. One in a package variable comes before any host, and is compiled on first use.
func Declare(source string, syntax abi.Syntax) int32 {
	if current != nil {
		current.Compile(Pattern{source, syntax})
	}
	patterns = append(patterns, Pattern{source, syntax})
	return int32(len(patterns) - 1)
}

// Declared returns the pattern behind a handle.
func Declared(handle int32) Pattern { return patterns[handle] }
