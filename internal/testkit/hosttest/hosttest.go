// Package hosttest loads policies for tests.
package hosttest

import (
	"log/slog"
	"strconv"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// Files holds the files beside a policy, by name.
type Files map[string][]byte

// TryLoad loads the text of a guardrail.toml. The host closes with the test.
func TryLoad(t testing.TB, policy string, files Files, opts ...host.Option) (*host.Host, error) {
	fsys := fstest.MapFS{"guardrail.toml": {Data: []byte(policy)}}
	for name, data := range files {
		fsys[name] = &fstest.MapFile{Data: data}
	}
	opts = append([]host.Option{host.WithCacheDir(testenv.CacheDir()), host.WithLogger(slog.New(slog.DiscardHandler))}, opts...)
	h, err := host.LoadFS(t.Context(), fsys, "guardrail.toml", opts...)
	if err == nil {
		t.Cleanup(func() { _ = h.Close() })
	}
	return h, err
}

// Load is TryLoad for a policy that must load.
func Load(t testing.TB, policy string, files Files, opts ...host.Option) *host.Host {
	t.Helper()
	h, err := TryLoad(t, policy, files, opts...)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

var tenants atomic.Int64

// NewTenant returns a name that no check has had. The host remembers results by tenant, so a text is new under it.
func NewTenant() string { return strconv.FormatInt(tenants.Add(1), 10) }

// Input returns a request with one user message.
func Input(text string) host.Request {
	return host.Request{Stage: host.StageInput, Messages: []host.Message{{Role: "user", Content: text}}}
}
