package chain

import (
	"errors"
	"sort"
	"sync"
	"time"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/quota"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
)

const (
	// A tenant is unloaded when it has had no check for tenantIdle, or to keep to maxTenants.
	tenantIdle = 5 * time.Minute
	maxTenants = 256
	// allTenantsPatterns leaves most of RE2's memory to the baseline.
	allTenantsPatterns = 1 << 30
	// maxTenantApproval keeps all that one tenant's guards can ask about to a quarter of the store's room.
	maxTenantApproval = 32 << 10
)

var (
	errTenantApproval = errors.New("a tenant's guard can ask about at most 32 KiB")
	errTenantMemory   = errors.New("ran out of memory; the tenant's quota is used up")
	errTenantPatterns = errors.New("the tenant's quota for patterns is used up")

	tenantsPatterns = quota.New(nil, allTenantsPatterns, errors.New("all tenants' memory for patterns is used up"))
)

// tenants holds the tenants in use. It outlives the versions of the baseline.
type tenants struct {
	mu     sync.Mutex
	loaded map[tenantKey]*tenant
	sweep  *time.Timer
}

// A tenant starts afresh if the baseline names another folder or quota.
type tenantKey struct {
	policy.Tenants
	name string
}

// forTenant returns the baseline with a tenant's guards after it, starting those if it must.
func (v Version) forTenant(name string) Version {
	settings := v.loaded.policy.Tenants
	if settings.Folder == "" || name == "" {
		return v
	}
	key := tenantKey{settings, name}
	t := v.host.tenants.find(key)
	if t == nil {
		// Callers can name any tenant, so one without a file takes no room.
		switch has, err := settings.Has(v.host.files, name); {
		case err != nil:
			return Version{v.host, v.loaded.with(refusing(name, err))}
		case !has:
			return v
		}
		t = v.host.tenants.add(v.host, key)
	}
	return Version{v.host, t.after(v.loaded)}
}

func (all *tenants) find(key tenantKey) *tenant {
	all.mu.Lock()
	defer all.mu.Unlock()
	t := all.loaded[key]
	if t != nil {
		t.used = time.Now()
	}
	return t
}

func (all *tenants) add(h *Policies, key tenantKey) *tenant {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.loaded == nil {
		all.loaded = map[tenantKey]*tenant{}
	}
	if t := all.loaded[key]; t != nil {
		return t
	}
	all.unload(maxTenants - 1)
	t := &tenant{host: h, tenantKey: key, used: time.Now(), quotas: sandbox.Quotas{
		Memory:   quota.New(nil, int64(key.Memory), errTenantMemory),
		Patterns: quota.New(tenantsPatterns, int64(key.Patterns), errTenantPatterns),
		Time:     sandbox.NewShare(),
	}}
	all.loaded[key] = t
	if all.sweep == nil {
		all.sweep = time.AfterFunc(tenantIdle, all.unloadIdle)
	}
	return t
}

func (all *tenants) unloadIdle() {
	all.mu.Lock()
	defer all.mu.Unlock()
	all.unload(maxTenants)
	if all.sweep != nil {
		all.sweep.Reset(time.Minute)
	}
}

// unload drops the idle tenants, and the least recently used of any more than keep.
func (all *tenants) unload(keep int) {
	var candidates []*tenant
	for _, t := range all.loaded {
		if t.canRestart() {
			candidates = append(candidates, t)
		}
	}
	sort.Slice(candidates, func(i, j int) bool { return candidates[i].used.Before(candidates[j].used) })
	for i, t := range candidates {
		if len(candidates)-i <= keep && time.Since(t.used) < tenantIdle {
			return
		}
		delete(all.loaded, t.tenantKey)
		t.state.Load().guards.retire()
	}
}

// close is for when no check is under way.
func (all *tenants) close() {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.sweep != nil {
		all.sweep.Stop()
	}
	for _, t := range all.loaded {
		if state := t.state.Load(); state != nil {
			state.guards.retire()
		}
	}
	all.loaded, all.sweep = nil, nil
}
