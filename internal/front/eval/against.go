package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/front/trial"
)

// Comparison says how a policy's decisions differ from an older one's. Rows with an error are in none of its figures.
type Comparison struct {
	// OK is true if the comparison is sound and the threshold held.
	OK            bool   `json:"ok"`
	Policy        string `json:"policy"`
	PolicyDigest  string `json:"policy_digest"`
	Against       string `json:"against"`
	AgainstDigest string `json:"against_digest"`

	Rows        int `json:"rows"`
	ChangedRows int `json:"changed_rows"`
	// MaskedRows counts the captured rows in which neither policy could see what the live one found.
	MaskedRows int `json:"masked_rows"`

	// Changed has a row once for each of its checks that changed.
	Changed    []Changed   `json:"changed"`
	Errors     []Listed    `json:"errors"`
	Thresholds []Threshold `json:"thresholds,omitempty"`

	files    ordered[string, struct{}]
	guarded  bool
	showText bool
}

// Changed is a check on which two policies differ.
type Changed struct {
	dataset.Place
	Stage host.Stage `json:"stage"`
	Tool  string     `json:"tool,omitempty"`
	trial.Difference
	Text string `json:"text,omitempty"`
}

// Sound is false if there were errors, or if neither policy has a guard at the stage of any row.
func (c *Comparison) Sound() bool { return len(c.Errors) == 0 && c.guarded }

// A compared is one row's part of a Comparison.
type compared struct {
	dataset.Row
	changed []Changed
	guarded bool
}

// Compare puts each row to both hosts. It needs no labels. No limit is ever reached, since a file is read
// much faster than its requests came.
func Compare(ctx context.Context, newer, older *host.Host, rows iter.Seq[dataset.Row], o Options) *Comparison {
	after, before := newer.Policy(), older.Policy()
	c := &Comparison{
		Policy: after.Files[0], PolicyDigest: after.Digest, Against: before.Files[0], AgainstDigest: before.Digest,
		Changed: []Changed{}, Errors: []Listed{}, showText: o.ShowText,
	}
	both := pair{(*chain.Policies)(older), (*chain.Policies)(newer), o.ShowText}
	inOrder(rows, o, func(row dataset.Row) compared { return both.compare(ctx, row) }, c.add)
	c.OK = c.Sound()
	return c
}

func (c *Comparison) add(r compared) {
	c.files.at(r.File)
	if r.Err != nil {
		c.Errors = append(c.Errors, Listed{Place: r.Place, Reason: r.Err.Error()})
		return
	}
	c.Rows++
	c.guarded = c.guarded || r.guarded
	if r.Masked {
		c.MaskedRows++
	}
	if len(r.changed) > 0 {
		c.ChangedRows++
		c.Changed = append(c.Changed, r.changed...)
	}
}

type pair struct {
	older, newer *chain.Policies
	showText     bool
}

func (p pair) compare(ctx context.Context, row dataset.Row) compared {
	c := compared{Row: row}
	if row.Err != nil {
		return c
	}
	for r, err := range row.Requests {
		if err != nil {
			c.Err = err
			break
		}
		before, oldErr := try(ctx, p.older, row, r)
		after, newErr := try(ctx, p.newer, row, r)
		if c.Err = cmp.Or(under("new", newErr), under("old", oldErr)); c.Err != nil {
			break
		}
		c.guarded = c.guarded || before.Guarded || after.Guarded
		d := trial.Compare(trial.RulingOf(before, true), trial.RulingOf(after, true))
		if d == nil {
			continue
		}
		changed := Changed{Place: row.Place, Stage: r.Stage, Tool: r.ToolName(), Difference: *d}
		if p.showText {
			changed.Text = excerptOf(r.Text(view.Last).String)
		}
		c.changed = append(c.changed, changed)
	}
	return c
}

// try takes a guard's failure for an error even where the policy lets the request through.
func try(ctx context.Context, h *chain.Policies, row dataset.Row, r *view.Request) (chain.Checked, error) {
	var memory *chain.Memory
	if row.Captured {
		memory = &chain.Memory{}
	}
	checked := h.Try(ctx, r, memory)
	for _, o := range checked.Objections {
		if o.Err != nil {
			return checked, fmt.Errorf("guard %s failed: %w", o.Guard, o.Err)
		}
	}
	if checked.Decision.Verdict == host.Error {
		return checked, errors.New(checked.Decision.Reason)
	}
	return checked, nil
}

func under(which string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("under the %s policy, %w", which, err)
}
