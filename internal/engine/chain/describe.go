package chain

import (
	"maps"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Policy describes a loaded policy.
type Policy struct {
	// Digest is the SHA-256 of the contents of Files: the policy, its includes, modules and schemas.
	Digest string   `json:"digest"`
	Files  []string `json:"files"`
	// SharedStore is true if counters and approvals outlive the process.
	SharedStore bool `json:"shared_store"`
	// Guards holds each stage's chain in order.
	Guards []GuardInfo `json:"guards"`
}

// GuardInfo describes one entry of a policy. Its fields have the meaning of the policy's keys.
type GuardInfo struct {
	Stage       abi.Stage      `json:"stage"`
	Name        string         `json:"name"`
	Guard       string         `json:"guard"`
	File        string         `json:"file"`
	Action      string         `json:"action"`
	Mask        string         `json:"mask,omitempty"`
	Restore     bool           `json:"restore,omitempty"`
	Known       []string       `json:"known,omitempty"`
	Scope       string         `json:"scope,omitempty"`
	Tools       []string       `json:"tools,omitzero"`
	When        map[string]any `json:"when,omitempty"`
	Grant       []string       `json:"grant,omitempty"`
	Background  bool           `json:"background,omitempty"`
	PassOnError bool           `json:"pass_on_error,omitempty"`
	// Reach is above zero for a guard whose findings are local: see "reach" in abi/SPEC.md.
	Reach int `json:"reach,omitempty"`
}

// Policy describes the policy in force.
func (h *Policies) Policy() Policy { return h.inForce().describe() }

// Stamps says how the files of the policy in force stood when they were read. The caller must not change the map.
func (h *Policies) Stamps() map[string]policy.Stamp { return h.inForce().policy.Stamps }

func (h *Policies) inForce() *loaded {
	h.mu.RLock()
	defer h.mu.RUnlock()
	return h.current
}

func (l *loaded) describe() Policy {
	p := Policy{Digest: l.policy.Digest, Files: slices.Clone(l.policy.Files), SharedStore: l.policy.Store.URL != policy.InMemory}
	for _, stage := range abi.Stages() {
		for _, g := range l.chains[stage] {
			info := GuardInfo{
				Stage: stage, Name: g.Name, Guard: g.Guard.Guard, File: g.File, Action: g.Action,
				Tools: slices.Clone(g.Tools), When: maps.Clone(g.When), Grant: slices.Clone(g.Grant),
				Background: g.Background, PassOnError: g.FailOpen, Reach: g.reach,
			}
			if g.Action == policy.Redact {
				info.Mask, info.Restore = g.Mask.Template, g.Mask.Restore
			}
			for _, author := range g.Known {
				info.Known = append(info.Known, string(author))
			}
			if g.Scope != view.Conversation {
				info.Scope = view.ScopeNames[g.Scope]
			}
			p.Guards = append(p.Guards, info)
		}
	}
	return p
}
