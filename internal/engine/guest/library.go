package guest

import (
	"errors"
	"runtime"
	"sync"
	"weak"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/quota"
)

// A Library compiles and pays for the patterns of all of one guard's instances.
// It is safe for concurrent use. A nil one has no limit.
type Library struct {
	terms
	budget match.Budget

	// recent spares a guard that compiles in check the cost on every call.
	mu           sync.Mutex
	recent       map[patternKey]*match.Pattern
	recentWeight int64
}

// terms are what a library's patterns are compiled under. They decide the size of RE2's caches.
type terms struct {
	shared *quota.Quota
	limit  int64
}

type patternKey struct {
	source string
	syntax abi.Syntax
}

// NewLibrary returns the library of a guard with that much memory. Its patterns also count against shared, if set.
func NewLibrary(limit int64, shared *quota.Quota) *Library {
	return &Library{terms: terms{shared, limit}, budget: match.NewBudget(shared, limit+Overhead, OutOfMemory(limit))}
}

var unlimited = Library{terms: terms{limit: 256 << 20}}

func (l *Library) get(key patternKey, configuring bool) (*match.Pattern, error) {
	if l == nil {
		l = &unlimited
	}
	if configuring {
		return l.getConfigured(key)
	}
	l.mu.Lock()
	pattern := l.recent[key]
	l.mu.Unlock()
	if pattern == nil {
		pattern = findConfigured(configuredKey{key, l.terms})
	}
	if pattern != nil {
		return pattern, nil
	}
	pattern, err := l.compile(key, l.budget.Lazily())
	if err != nil {
		return nil, err
	}
	return l.remember(key, pattern), nil
}

// compile makes room, if it must, by forgetting the recent patterns.
func (l *Library) compile(key patternKey, budget match.Budget) (*match.Pattern, error) {
	pattern, err := match.Compile(key.source, key.syntax, budget)
	_, full := errors.AsType[match.FullError](err)
	if full && l.forget() {
		return match.Compile(key.source, key.syntax, budget)
	}
	return pattern, err
}

func (l *Library) forget() (hadAny bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	hadAny = len(l.recent) > 0
	l.recent, l.recentWeight = nil, 0
	return hadAny
}

// remember returns the pattern to use, since another call may have compiled the same.
func (l *Library) remember(key patternKey, pattern *match.Pattern) *match.Pattern {
	l.mu.Lock()
	defer l.mu.Unlock()
	if other := l.recent[key]; other != nil {
		return other
	}
	weight := int64(pattern.Weight() + len(key.source))
	if l.recent == nil || len(l.recent) >= MaxPatterns || l.recentWeight+weight > l.limit/2 {
		l.recent, l.recentWeight = map[patternKey]*match.Pattern{}, 0
	}
	l.recent[key] = pattern
	l.recentWeight += weight
	return pattern
}

// configured finds the patterns that loaded guards hold, and keeps none alive. So a reload does not compile them again,
// and guards with the same pattern share its results on a text.
var configured sync.Map // configuredKey to weak.Pointer[match.Pattern]

type configuredKey struct {
	patternKey
	terms
}

func findConfigured(key configuredKey) *match.Pattern {
	if known, ok := configured.Load(key); ok {
		return known.(weak.Pointer[match.Pattern]).Value()
	}
	return nil
}

func (l *Library) getConfigured(source patternKey) (*match.Pattern, error) {
	key := configuredKey{source, l.terms}
	if pattern := findConfigured(key); pattern != nil {
		return pattern, nil
	}
	pattern, err := l.compile(source, l.budget)
	if err != nil {
		return nil, err
	}
	if other := findConfigured(key); other != nil {
		return other, nil
	}
	pointer := weak.Make(pattern)
	configured.Store(key, pointer)
	runtime.AddCleanup(pattern, func(key configuredKey) { configured.CompareAndDelete(key, pointer) }, key)
	return pattern, nil
}
