package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/match"
)

// MaxPatterns bounds the patterns that one instance holds.
const MaxPatterns = 1024

// Patterns holds an instance's compiled patterns. A handle is an index.
type Patterns []*match.Pattern

// Compile adds a pattern to the table, unless it is there, and returns its handle.
func (c *Call) Compile(table *Patterns, source string, syntax abi.Syntax) (int, error) {
	pattern, err := compiled.get(patternKey{source, syntax})
	if err != nil && c.Request != nil {
		// The cause would quote the pattern, which may have been built from checked text.
		return 0, errors.New("compiled an invalid pattern during check; compile it in configure to see why")
	}
	if err != nil {
		return 0, err
	}
	if handle := slices.Index(*table, pattern); handle >= 0 {
		return handle, nil
	}
	if len(*table) >= MaxPatterns {
		return 0, fmt.Errorf("compiled more than %d patterns", MaxPatterns)
	}
	if *table = append(*table, pattern); c.Request == nil {
		c.Compiled = *table
	}
	return len(*table) - 1, nil
}

// Find returns up to limit matches after the first skip: in text, or in the stage's text if that is nil.
func (c *Call) Find(table Patterns, handle int, text []byte, skip, limit int) ([]match.Range, error) {
	if handle < 0 || handle >= len(table) {
		return nil, errors.New("find was given a handle that compile did not return")
	}
	scan, sieve := c.scan, (*match.Sieve)(nil)
	switch {
	case text == nil:
		scan, sieve = c.Text().Scan, c.Env.Sieve
	case scan == nil || c.scanned != string(text):
		c.scanned = string(text)
		c.scan = match.NewText(c.scanned)
		scan = c.scan
	}
	// Reading ahead by multiples keeps paging through all the matches linear.
	ahead := 1
	for ahead < skip+limit {
		ahead *= 8
	}
	found, err := table[handle].Find(c.Context, scan, sieve, ahead, c.deadline)
	if errors.Is(err, context.DeadlineExceeded) && c.Context.Err() == nil {
		return nil, c.timedOut()
	}
	return found[min(skip, len(found)):min(skip+limit, len(found))], err
}

type patternKey struct {
	source string
	syntax abi.Syntax
}

// A patternCache spares a guard that compiles in check the cost on every call,
// and lets guards with the same pattern share its results on a text.
type patternCache struct {
	mu       sync.Mutex
	patterns map[patternKey]*match.Pattern
	bytes    int
}

const maxCachedBytes = 16 << 20

var compiled patternCache

func (pc *patternCache) get(key patternKey) (*match.Pattern, error) {
	pc.mu.Lock()
	pattern := pc.patterns[key]
	pc.mu.Unlock()
	if pattern != nil {
		return pattern, nil
	}
	pattern, err := match.Compile(key.source, key.syntax)
	if err != nil {
		return nil, err
	}
	pc.mu.Lock()
	defer pc.mu.Unlock()
	if other := pc.patterns[key]; other != nil {
		return other, nil
	}
	if pc.patterns == nil || len(pc.patterns) >= MaxPatterns || pc.bytes > maxCachedBytes {
		pc.patterns, pc.bytes = map[patternKey]*match.Pattern{}, 0
	}
	pc.patterns[key] = pattern
	pc.bytes += len(key.source)
	return pattern, nil
}
