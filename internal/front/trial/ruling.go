package trial

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/chain"
)

// Ruling is what a policy made of a check, before any person answered.
type Ruling struct {
	Verdict chain.Verdict `json:"verdict"`
	Guard   string        `json:"guard,omitempty"`
	Reason  string        `json:"reason,omitempty"`
	// Masked counts the distinct values under each label, and Withheld the messages and results.
	Masked   map[string]int `json:"masked,omitempty"`
	Withheld int            `json:"withheld,omitempty"`

	masks    map[masking]bool
	withheld map[int]bool
	// circumstantial is true if the verdict came from the server's state rather than from the text.
	circumstantial bool
	// waiting is true if no person has answered, so that nothing went on.
	waiting bool
}

// A masking is one value, and how it was masked. It leaves out the id, which depends on the key.
type masking struct{ value, label, rule string }

// RulingOf sums a check up. Unless mayQuote is set it takes reasons and labels only from built-in guards,
// since the author of any other may have put checked text in them.
func RulingOf(c chain.Checked, mayQuote bool) Ruling {
	d := c.Decision
	r := Ruling{Verdict: d.Verdict, Guard: d.Guard, Reason: d.Reason, Masked: map[string]int{}, masks: map[masking]bool{}, withheld: map[int]bool{}}
	decisive := decisiveRun(c.Objections)
	r.circumstantial = d.RetryAfter > 0 || decisive == nil && d.Verdict != chain.Pass
	r.waiting = d.Verdict == chain.Ask
	if decisive != nil {
		r.Verdict, r.Guard, r.Reason = chain.Verdict(decisive.Effect), decisive.Guard, reasonOf(*decisive, mayQuote)
	}
	if r.Verdict != chain.Pass && r.Verdict != chain.Ask {
		return r
	}
	for _, o := range c.Objections {
		switch o.Effect {
		case chain.EffectRedact:
			r.addMasks(o, mayQuote)
		case chain.EffectWithhold:
			maps.Copy(r.withheld, o.Entries())
		default:
		}
	}
	r.Withheld = len(r.withheld)
	return r
}

// decisiveRun returns the run that ended the chain, or else the first that asked.
func decisiveRun(all []chain.Objection) (first *chain.Objection) {
	for i, o := range all {
		switch {
		case o.Effect == chain.EffectBlock, o.Effect == chain.EffectError:
			return &all[i]
		case o.Effect == chain.EffectAsk && first == nil:
			first = &all[i]
		}
	}
	return first
}

func reasonOf(o chain.Objection, mayQuote bool) string {
	switch {
	case !mayQuote && o.Entry.Builtin == nil:
		return ""
	case o.Err != nil:
		return o.Err.Error()
	}
	return o.Reason
}

func (r *Ruling) addMasks(o chain.Objection, mayQuote bool) {
	text, rule := o.Text(), fmt.Sprint(o.Entry.Mask)
	for _, s := range o.Spans {
		m := masking{text[s.Start:s.End], s.Label, rule}
		if r.masks[m] {
			continue
		}
		r.masks[m] = true
		if !mayQuote && o.Entry.Builtin == nil {
			s.Label = "REDACTED"
		}
		r.Masked[s.Label]++
	}
}

// Brief returns the verdict and its guard.
func (r Ruling) Brief() string {
	if r.Guard == "" {
		return string(r.Verdict)
	}
	return fmt.Sprintf("%s by %s", r.Verdict, r.Guard)
}

func (r Ruling) String() string {
	s := r.Brief()
	if r.Reason != "" {
		s += " (" + r.Reason + ")"
	}
	var masked []string
	for _, label := range slices.Sorted(maps.Keys(r.Masked)) {
		masked = append(masked, fmt.Sprintf("%d %s", r.Masked[label], label))
	}
	if masked != nil {
		s += ", masking " + strings.Join(masked, ", ")
	}
	if r.Withheld > 0 {
		s += fmt.Sprintf(", withholding %d", r.Withheld)
	}
	return s
}

// Difference says how two policies differ on a check. It holds none of the masked values.
type Difference struct {
	// Change is "verdict", "guard" if another gave the same verdict, or "masking".
	Change  string `json:"change"`
	Summary string `json:"summary"`
	Old     Ruling `json:"old"`
	New     Ruling `json:"new"`
}

// Compare returns nil if a caller would get the same from both. A reason that is only worded otherwise is no change:
// a model may never give the same one twice.
func Compare(before, after Ruling) *Difference {
	d := &Difference{Old: before, New: after}
	switch {
	case before.Verdict != after.Verdict:
		d.Change = "verdict"
	case before.Guard != after.Guard:
		d.Change = "guard"
	case !maps.Equal(before.masks, after.masks), !maps.Equal(before.withheld, after.withheld):
		d.Change = "masking"
	default:
		return nil
	}
	was, is := before.String(), after.String()
	d.Summary = was + " → " + is
	if was == is {
		d.Summary += ", but other text or in another way"
	}
	d.Old.masks, d.New.masks = nil, nil
	return d
}
