package guest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/match"
)

// MaxPatterns bounds the patterns that one instance holds.
const MaxPatterns = 1024

// Patterns holds an instance's compiled patterns. A handle is an index.
type Patterns []*match.Pattern

// Compile adds a pattern to the table, unless it is there, and returns its handle.
func (c *Call) Compile(table *Patterns, source string, syntax abi.Syntax) (int, error) {
	pattern, err := c.Library.get(patternKey{source, syntax}, c.Request == nil)
	if err != nil && c.Request != nil {
		if full, ok := errors.AsType[match.FullError](err); ok {
			return 0, full
		}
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
	if err := c.Memory.addPattern(pattern.Weight() + len(source)); err != nil {
		return 0, err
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
	scan, sieve, err := c.subject(text)
	if err != nil {
		return nil, err
	}
	found, err := table[handle].Find(c.Context, scan, sieve, readAhead(skip+limit), c.deadline)
	scan.ChargeTo(nil)
	if errors.Is(err, context.DeadlineExceeded) && c.Context.Err() == nil {
		return nil, c.TimedOut()
	}
	return found[min(skip, len(found)):min(skip+limit, len(found))], err
}

// FindsAny reports whether a pattern has a match in the stage's text. It is for a call that has no instance yet.
func (c *Call) FindsAny(table Patterns) (bool, error) {
	c.Start()
	defer c.End()
	for handle := range table {
		if found, err := c.Find(table, handle, nil, 0, 1); err != nil || len(found) > 0 {
			return err == nil, err
		}
	}
	return false, c.Context.Err()
}

// subject returns the text to search, with the call as its payer.
func (c *Call) subject(text []byte) (*match.Text, *match.Sieve, error) {
	if text == nil {
		scan := c.Text().Scan
		scan.ChargeTo(c.payer(&c.kept))
		return scan, c.Env.Sieve, nil
	}
	payer := c.payer(&c.scanning)
	if c.scan == nil || c.scanned != string(text) {
		c.scan, c.scanned = nil, ""
		payer.clear()
		if err := payer.Hold(len(text)); err != nil {
			return nil, nil, err
		}
		c.scanned = string(text)
		c.scan = match.NewPrivateText(c.scanned)
	}
	c.scan.ChargeTo(payer)
	return c.scan, nil, nil
}

// readAhead rounds up the number of matches wanted, so that paging through them all costs few searches.
func readAhead(wanted int) int {
	const page = 4096
	if wanted > page {
		return (wanted + page - 1) / page * page
	}
	ahead := 1
	for ahead < wanted {
		ahead *= 8
	}
	return ahead
}

// Fold returns the size of the folded text, and writes it to buf if it fits.
func (c *Call) Fold(buf, text []byte) (int, error) {
	// Nothing writes to text before FoldInto has read it all, and FoldInto keeps no part of it.
	return match.FoldInto(buf, unsafe.String(unsafe.SliceData(text), len(text)), c.payer(&c.borrowed))
}
