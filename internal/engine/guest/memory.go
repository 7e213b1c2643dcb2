package guest

import (
	"bytes"
	"fmt"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/engine/quota"
)

// Overhead is what the host may hold for an instance that has used its whole limit itself.
const Overhead = 1 << 20

// Memory counts the bytes of one instance: its own memory, and all that the host holds for it.
// It is for one goroutine at a time. A nil Memory has no limit.
type Memory struct {
	// Limit is the policy's memory, and Extra what the call under way may hold beyond that and the Overhead.
	Limit, Extra int64
	// Shared, if set, is charged too, except for patterns: a guard's instances have those in common.
	Shared *quota.Quota

	used, patterns int64
}

// OutOfMemory returns the error for a guard that needs more than its limit.
func OutOfMemory(limit int64) error {
	return fmt.Errorf("ran out of memory; its limit is %s", humanize.IBytes(uint64(limit)))
}

func (m *Memory) check(n int64) error {
	if m.used+m.patterns+n-m.Extra-Overhead > m.Limit {
		return OutOfMemory(m.Limit)
	}
	return nil
}

// Take counts n more bytes, unless they are too many.
func (m *Memory) Take(n int64) error {
	if m == nil {
		return nil
	}
	if err := m.check(n); err != nil {
		return err
	}
	if err := m.Shared.Take(n); err != nil {
		return err
	}
	m.used += n
	return nil
}

// Give returns n bytes that were taken.
func (m *Memory) Give(n int64) {
	if m != nil {
		m.used -= n
		m.Shared.Give(n)
	}
}

// Used returns the bytes that are taken, apart from patterns.
func (m *Memory) Used() int64 {
	if m == nil {
		return 0
	}
	return m.used
}

// PatternWeight returns the bytes of the patterns in the instance's table.
func (m *Memory) PatternWeight() int64 { return m.patterns }

// SetPatternWeight is for an instance whose table is put back.
func (m *Memory) SetPatternWeight(n int64) { m.patterns = n }

func (m *Memory) addPattern(weight int) error {
	if m == nil {
		return nil
	}
	if err := m.check(int64(weight)); err != nil {
		return err
	}
	m.patterns += int64(weight)
	return nil
}

// A tab is a part of what a call holds, which is given back all at once.
type tab struct {
	call *Call
	held int64
}

// Hold implements match.Payer.
func (t *tab) Hold(n int) error {
	if err := t.call.Grow(int64(n)); err != nil {
		return err
	}
	t.held += int64(n)
	return nil
}

// Proceed implements match.Payer.
func (t *tab) Proceed() error { return t.call.Proceed() }

func (t *tab) clear() {
	if t.held > 0 {
		t.call.Memory.Give(t.held)
		t.held = 0
	}
}

// payer returns one of c's own tabs, ready for use.
func (c *Call) payer(t *tab) *tab {
	t.call = c
	return t
}

// Grow counts n bytes against the instance until someone gives them back.
func (c *Call) Grow(n int64) error {
	if c.Slots != nil {
		if err := c.Slots.Grow(c, n); err != nil {
			return err
		}
	}
	return c.Memory.Take(n)
}

// Hold counts n bytes against the instance until End.
func (c *Call) Hold(n int) error { return c.payer(&c.kept).Hold(n) }

// Borrow counts n bytes against the instance until Repay, which follows each import.
func (c *Call) Borrow(n int) error { return c.payer(&c.borrowed).Hold(n) }

// Repay gives back what was borrowed.
func (c *Call) Repay() { c.borrowed.clear() }

// End gives back all that the call held, and parts it from its instance.
func (c *Call) End() {
	c.kept.clear()
	c.borrowed.clear()
	c.scanning.clear()
	c.Memory, c.scan, c.scanned = nil, nil, ""
}

// JSONWeight returns about what it takes to copy and decode a guard's JSON. Small values take many times their text.
func JSONWeight(text []byte) int {
	const byValue = 64
	values := bytes.Count(text, []byte(",")) + bytes.Count(text, []byte("{")) + bytes.Count(text, []byte("["))
	return 2*len(text) + byValue*values
}
