package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// InMemory is the URL of the store that ends with the process.
const InMemory = "memory"

const defaultApprovalTTL = 15 * time.Minute

// Store is the [store] table.
type Store struct {
	Place
	ApprovalTTL time.Duration
	// Unset names the URL's environment variable if that is empty. A trial run, which uses no store, can do without.
	Unset error
}

// Place says where counters and approvals live. A reload cannot change it.
type Place struct {
	// URL is empty for the default, which depends on who loads the policy.
	URL string
	// Prefix keeps the keys of policies that share a server or a file apart.
	Prefix string
	// AcceptLoss allows a Redis server that can lose or evict keys.
	AcceptLoss bool
}

func (l *loader) readStore(root *table.Table) {
	t := table.New(root.Table("store"))
	l.Store.Unset = t.Unset("url")
	l.Store.Prefix = cmp.Or(t.String("prefix"), "guardrail")
	l.Store.AcceptLoss = t.Bool("accept_loss")
	l.Store.ApprovalTTL = cmp.Or(t.Duration("approval_ttl"), defaultApprovalTTL)
	if l.Store.Unset == nil {
		l.Store.URL = t.Secret("url")
	}
	if strings.EqualFold(l.Store.URL, InMemory) {
		l.Store.URL = InMemory
	}
	if err := t.Done("key"); err != nil {
		root.Fail("[store]: %w", err)
	}
}

// NeedsStore reports whether the policy is known to keep state, so that its store is opened as it loads.
// The user's own guards may ask all the same, and the store then opens at that moment.
func (p *Policy) NeedsStore() bool {
	return slices.ContainsFunc(p.Guards, func(g *Guard) bool {
		keepsMaskKey := g.Mask.HasID() && p.Masks.Key() == ""
		return g.countsOrAsks() || g.ReadsUsage() || keepsMaskKey
	})
}

func (g *Guard) countsOrAsks() bool { return slices.Contains(g.Grant, GrantCounter) || g.asks() }

// MayAsk is true for a guard that is known to ask, and for the user's own, which can.
func (g *Guard) MayAsk() bool {
	return g.asks() || g.Builtin == nil && g.Action != Log && !g.Background
}

func (g *Guard) asks() bool {
	if g.Action == Ask {
		return true
	}
	if g.Builtin == nil || g.Action == Log || g.Background {
		return false
	}
	config, _ := jsondoc.Parse(g.Config)
	return g.Builtin.Asks || config.Member("ask").Kind() != abi.Absent
}
