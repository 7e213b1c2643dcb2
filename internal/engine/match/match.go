// Package match finds patterns in text on behalf of guards, which are not trusted with the host's time or memory.
//
// Text is folded (see [Fold]) before it is searched, and matches are reported as offsets in the original.
package match

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
)

// maxText keeps offsets within 32 bits, however much folding lengthens the text.
const maxText = math.MaxInt32 / (2 * maxGrowth)

// Range is a half-open range of bytes in the original text.
type Range struct{ Start, End int32 }

// Pattern is a compiled expression or word list. It is safe for concurrent use.
type Pattern struct {
	// A pattern searches the folded text, the original, or both.
	folded, original engine
}

// An engine searches one form of a text.
type engine interface {
	// rulesOut reports, cheaply, that v cannot hold a match. It may always say false.
	rulesOut(v *view) bool
	// scan moves c forward: it finds more matches (about want of them), covers more text, or marks c done.
	scan(c *cursor, want int, lim *limits) error
	// weight is the most bytes that it holds, apart from RE2's caches.
	weight() int
}

// Compile prepares source for searching. It refuses a pattern too large to search in bounded time and memory.
func Compile(source string, syntax abi.Syntax, budget Budget) (*Pattern, error) {
	var (
		p   Pattern
		err error
	)
	switch syntax {
	case abi.Regex:
		p.folded, p.original, err = compileFolded(source, budget)
	case abi.Exact:
		p.original, err = compileExact(source, budget)
	case abi.Words:
		p.folded, err = compileWords(source, budget)
	default:
		err = fmt.Errorf("unknown syntax %d", syntax)
	}
	if err != nil {
		return nil, fmt.Errorf("pattern %s: %w", quote(source), err)
	}
	return &p, nil
}

// Weight returns the bytes that p took from its budget, apart from RE2's caches.
func (p *Pattern) Weight() (bytes int) {
	for _, e := range [...]engine{p.folded, p.original} {
		if e != nil {
			bytes += e.weight()
		}
	}
	return bytes
}

// Find returns the first limit leftmost matches in t, in order and without overlap. The caller must not change them.
// A later call with a higher limit goes on from where this one stopped, even if this one ran out of time.
//
// The error is context.DeadlineExceeded or ctx.Err() when time runs out. A zero deadline means none.
func (p *Pattern) Find(ctx context.Context, t *Text, sieve *Sieve, limit int, deadline time.Time) ([]Range, error) {
	if limit <= 0 {
		return nil, nil
	}
	if len(t.original.text) > maxText {
		return nil, fmt.Errorf("text of %d bytes is too long to search; the limit is %d", len(t.original.text), maxText)
	}
	t.limits.ctx, t.limits.deadline = ctx, deadline
	s, err := t.searchFor(p, sieve)
	if s == nil {
		return nil, err
	}
	return s.first(limit, &t.limits)
}

// limits is the time and the memory that one call of Find may take.
type limits struct {
	ctx      context.Context
	deadline time.Time
	payer    Payer
}

func (l *limits) hold(n int) error {
	if l.payer == nil {
		return nil
	}
	return l.payer.Hold(n)
}

func (l *limits) check() error {
	if !l.deadline.IsZero() && time.Until(l.deadline) <= 0 {
		return context.DeadlineExceeded
	}
	if l.payer != nil {
		return l.payer.Proceed()
	}
	return l.ctx.Err()
}

func quote(s string) string {
	n := 80
	if len(s) > n {
		for n > 0 && !utf8.RuneStart(s[n]) {
			n--
		}
		s = s[:n] + "…"
	}
	if strconv.CanBackquote(s) {
		return "`" + s + "`"
	}
	return strconv.Quote(s)
}
