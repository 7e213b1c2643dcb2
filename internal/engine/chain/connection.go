package chain

import (
	"context"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// What a Connection remembers. A call that holds a forgotten mask is blocked, like one with any other unknown mask.
const (
	maxConnectionMasks     = 4096
	maxConnectionMaskBytes = 8 << 20
	maxLookalikes          = 256
)

// Connection carries masks from one exchange to the next, for a peer that never sends the conversation again.
// Each exchange has its own counts and approvals. The checks of all of them must run one at a time.
type Connection struct {
	Version
	Run *view.Context

	masks mask.Set
	// values is what masks holds, oldest first.
	values []mask.Value
	// lookalikes are the texts in the shape of a mask that tools' own results have held.
	lookalikes []string
}

// Store returns the policy's store.
func (v Version) Store() state.Store { return v.host.store }

// Policies returns what the version is one of.
func (v Version) Policies() *Policies { return v.host }

// Begin starts an exchange that knows the masks of the earlier ones.
func (c *Connection) Begin() *Exchange {
	x := c.Version.Begin(c.Run)
	x.masks = &c.masks
	return x
}

// Check is x.Check, and remembers what it masks.
func (c *Connection) Check(ctx context.Context, x *Exchange, r *view.Request) (*view.Request, Decision) {
	x.given = given{earlier: map[transcript.Author][]string{transcript.Tool: c.lookalikes}}
	masked, d := x.Check(ctx, r)
	if r.Stage == abi.ToolResult && d.Verdict == Pass {
		c.noteLookalikes(r.Text(view.Conversation).String)
	}
	if c.masks.Len() > len(c.values) {
		c.noteMasks()
	}
	return masked, d
}

// Scan is Check by only the guards that find things in text. It is for text that stands beside a call or a result,
// of which a list of tools, a schema or a limit has nothing to say.
func (c *Connection) Scan(ctx context.Context, x *Exchange, r *view.Request) (*view.Request, Decision) {
	x.scanning, r.Aside = true, true
	defer func() { x.scanning = false }()
	return c.Check(ctx, x, r)
}

var finders = []string{"secrets", "pii", "injection", "keywords", "regex"}

func (g *guard) finds() bool {
	return g.Action == policy.Redact || g.Builtin != nil && slices.Contains(finders, g.Builtin.Name)
}

func (c *Connection) noteLookalikes(text string) {
	found, _ := new(mask.Set).Left(text, c.loaded.shapes)
	for _, one := range found[:min(len(found), maxLookalikes)] {
		if !slices.Contains(c.lookalikes, one) {
			c.lookalikes = append(c.lookalikes, strings.Clone(one))
		}
	}
	c.lookalikes = c.lookalikes[max(0, len(c.lookalikes)-maxLookalikes):]
}

// noteMasks forgets the oldest values to make room, but never those of the latest check.
func (c *Connection) noteMasks() {
	old := len(c.values)
	known := make(map[string]bool, old)
	for _, v := range c.values {
		known[v.Mask] = true
	}
	size := 0
	for _, v := range c.masks.Values() {
		size += len(v.Text)
		if !known[v.Mask] {
			known[v.Mask] = true
			// The value is a part of a result, and would keep all of that alive.
			v.Text = strings.Clone(v.Text)
			c.values = append(c.values, v)
		}
	}
	dropped := 0
	for dropped < old && (len(c.values)-dropped > maxConnectionMasks || size > maxConnectionMaskBytes) {
		size -= len(c.values[dropped].Text)
		dropped++
	}
	c.values = slices.Delete(c.values, 0, dropped)
	c.masks = mask.Set{}
	for _, v := range c.values {
		c.masks.Add(v)
	}
}
