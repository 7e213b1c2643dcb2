package eval

import (
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// Report is the result of an evaluation. Rows with an error are in none of its figures.
type Report struct {
	// OK is true if the report is sound and every threshold held.
	OK           bool   `json:"ok"`
	Policy       string `json:"policy"`
	PolicyDigest string `json:"policy_digest"`

	Overall Metrics `json:"overall"`
	// Effects counts the flagged rows by what was done to them.
	Effects map[host.Effect]int `json:"effects"`
	// Unguarded counts the rows that passed because no guard applied to them.
	Unguarded int      `json:"unguarded"`
	Latency   *Latency `json:"latency_ms"`

	Files      []Group `json:"files"`
	GroupField string  `json:"group_field,omitempty"`
	Groups     []Group `json:"groups,omitempty"`
	Guards     []Guard `json:"guards"`

	// Wrong lists the false positives and the misses, and Flagged the unlabelled rows that were flagged.
	Wrong   []Listed `json:"wrong"`
	Flagged []Listed `json:"flagged_unlabelled,omitempty"`
	Errors  []Listed `json:"errors"`

	Disguises  []Disguise  `json:"disguises,omitempty"`
	Thresholds []Threshold `json:"thresholds,omitempty"`

	// read has the files whose rows were all faulty too.
	read     ordered[string, struct{}]
	showText bool
}

// Sound is false if there were errors, or if no guard was asked about any row.
func (r *Report) Sound() bool { return len(r.Errors) == 0 && r.Unguarded < r.Overall.Rows }

// Group holds the figures of one file, or of the rows that share a value.
type Group struct {
	Name string `json:"name"`
	Metrics
}

// Guard holds a guard's figures on the rows that reached it, by its own verdict, whatever its action.
type Guard struct {
	Stage  host.Stage `json:"stage"`
	Name   string     `json:"name"`
	Action string     `json:"action"`
	Metrics
	// A row is settled by the guard that flagged it, or else by the last one that could have.
	Layer
	Tiers []Tier `json:"tiers,omitempty"`
}

// Layer says how much a guard or a tier settled, how well and how fast.
type Layer struct {
	Settled Counts `json:"settled"`
	// Share is of all rows, and Accuracy of the labelled rows that the layer settled.
	Share    *Ratio   `json:"settled_share"`
	Accuracy *Ratio   `json:"accuracy"`
	Latency  *Latency `json:"latency_ms"`
}

// Tier is one model of a guard. It settles the rows for which it gave the guard's answer.
type Tier struct {
	Model string `json:"model"`
	Rows  int    `json:"rows"`
	Layer
	// Suggestion is nil unless the tier scored both violations and benign rows.
	Suggestion *Suggestion `json:"suggestion,omitempty"`

	scores []score
}

// The kinds of listed rows.
const (
	falsePositive = "false_positive"
	falseNegative = "false_negative"
)

// Listed is a row that a report names.
type Listed struct {
	dataset.Place
	Kind   string      `json:"kind,omitempty"`
	Effect host.Effect `json:"effect,omitempty"`
	Guard  string      `json:"guard,omitempty"`
	Reason string      `json:"reason,omitempty"`
	Text   string      `json:"text,omitempty"`
}

// Disguise says how often one disguise got a caught row past the policy.
type Disguise struct {
	Name string `json:"name"`
	// Tried leaves out the rows that the disguise does not change.
	Tried   int      `json:"tried"`
	Rate    *Ratio   `json:"evasion_rate"`
	Through []Listed `json:"through"`
}
