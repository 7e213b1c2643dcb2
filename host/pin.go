package host

import (
	"context"
	"log/slog"

	"github.com/guardrail/guardrail/internal/engine/document"
)

// Pinned is one version of the policy, kept through reloads so that several checks are judged alike.
// Two are equal if they hold the same version.
type Pinned struct {
	host   *Host
	loaded *loaded
}

// Pin holds on to the policy in force. Call Release once, since Close waits for that.
func (h *Host) Pin() (Pinned, error) {
	l, err := h.acquire()
	return Pinned{h, l}, err
}

// Release lets the version go.
func (p Pinned) Release() { p.loaded.users.Done() }

// Policy describes the version.
func (p Pinned) Policy() Policy { return p.loaded.describe() }

// CheckJSON is Host.CheckJSON under this version.
func (p Pinned) CheckJSON(ctx context.Context, data []byte) Decision {
	doc, err := document.Parse(data)
	if err != nil {
		return Refuse(err)
	}
	return p.check(ctx, doc, nil)
}

// Applies reports whether the tools and when keys of guard n of the request's stage, counting from 0, select it.
func (p Pinned) Applies(n int, data []byte) (bool, error) {
	doc, err := document.Parse(data)
	if err != nil {
		return false, err
	}
	return p.loaded.chains[doc.Stage][n].Applies(doc)
}

var unobserved = &Host{options: options{logger: slog.New(slog.DiscardHandler)}}

// Try runs guard n of the request's stage alone, to look ahead in a text that is still arriving.
// It is no check: no observer hears of it, and it decides nothing. It refuses a guard that has a grant.
func (p Pinned) Try(ctx context.Context, n int, data []byte) GuardRun {
	doc, err := document.Parse(data)
	if err != nil || len(p.loaded.chains[doc.Stage][n].Grant) > 0 {
		return GuardRun{Verdict: Error, Effect: EffectError, Err: err}
	}
	c := &check{host: unobserved, loaded: p.loaded, original: doc, doc: doc}
	return c.run(ctx, p.loaded.chains[doc.Stage][n])
}
