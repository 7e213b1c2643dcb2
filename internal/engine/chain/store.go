package chain

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// newStore touches no file and no server yet.
func (h *Policies) newStore(s policy.Store) (state.Store, error) {
	scheme, rest, _ := strings.Cut(s.URL, ":")
	switch strings.ToLower(scheme) {
	case "redis", "rediss", "unix":
		if optin.Redis == nil {
			return nil, errors.New("this program does not link the Redis store; " + optin.Hint("redis"))
		}
		return optin.Redis(s.URL, s.Prefix, s.AcceptLoss)
	case "sqlite":
		path := strings.TrimPrefix(rest, "//")
		if path == "" || strings.ContainsAny(path[:1], ":~") {
			return nil, errors.New(`"url" needs a file's path, absolute or from the policy's folder, such as sqlite:state.db`)
		}
		return h.newSQLite(path, s.Prefix)
	}
	switch s.URL {
	case policy.InMemory:
		return &state.Memory{}, nil
	case "":
		return h.newSQLite("", s.Prefix)
	}
	return nil, errors.New(`"url" must be "memory", or begin with sqlite:, redis://, rediss:// or unix://`)
}

// newSQLite takes an empty path for the policy's own file in the user's state folder.
func (h *Policies) newSQLite(path, prefix string) (_ state.Store, err error) {
	if optin.SQLite == nil {
		return nil, errors.New("this program does not link the SQLite store; " + optin.Hint("sqlite"))
	}
	policyFile := ""
	if h.files == nil {
		if policyFile, err = filepath.Abs(h.name); err != nil {
			return nil, err
		}
	}
	return optin.SQLite(func() (string, error) { return state.Locate(policyFile, path) }, prefix), nil
}

// loadWithStore is load, after seeing that the store is fit for the policy.
func (h *Policies) loadWithStore(ctx context.Context, p *policy.Policy) (*loaded, error) {
	if !p.NeedsStore() && p.Store.URL == "" {
		return h.load(ctx, p)
	}
	if err := h.store.Verify(ctx); err != nil {
		return nil, fmt.Errorf("%s: [store]: %w", h.name, err)
	}
	if h.current != nil {
		h.enrolAll(ctx, h.current)
	}
	return h.load(ctx, p)
}
