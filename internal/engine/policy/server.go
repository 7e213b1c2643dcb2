package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// Server is the [server] table.
type Server struct {
	Listen, Upstream, AnthropicUpstream string
	// Passthrough holds the paths that go upstream unchecked.
	Passthrough glob.List
	// The upstreams' keys are functions so that printing the settings cannot show them.
	UpstreamKey, AnthropicKey func() string
	Keys                      []Key
	// Webhook is nil unless new approvals are announced. It is a function for the same reason.
	Webhook func() (url string, secret []byte)

	MaxBody, MaxMemory, MaxConcurrent int
	ClientTimeout, UpstreamTimeout    time.Duration

	// Shadow is the file of a candidate policy, and Capture the file for masked requests, of CaptureSize bytes at most.
	Shadow, Capture string
	CaptureSize     int

	// Unset names a key's environment variable that is empty. It stops only the server:
	// an agent's hook must be able to load the same policy without holding the approver's key.
	Unset error
}

// Key is a key that the server accepts.
type Key struct {
	Digest [sha256.Size]byte
	Tenant string
	// Deps holds, as JSON, the members of the context's deps that the caller cannot change.
	Deps map[string][]byte
	// A Gateway may name the tenant of each request. An Approver may settle approvals, and nothing else.
	Gateway, Approver bool
	// Reviewer is an Approver's name. Tenants, if not nil, holds the only tenants whose approvals it may see.
	Reviewer string
	Tenants  []string
}

// Reviews reports whether the key's holder may see and settle a tenant's approvals.
func (k *Key) Reviews(tenant string) bool {
	return k.Approver && (k.Tenants == nil || slices.Contains(k.Tenants, tenant))
}

func (l *loader) readServer(root *table.Table) {
	t, s := table.New(root.Table("server")), &l.Server
	*s = Server{
		Listen:          t.String("listen"),
		Upstream:        t.String("upstream"),
		MaxBody:         int(cmp.Or(t.Size("max_body"), abi.MaxRequestBytes)),
		MaxMemory:       int(cmp.Or(t.Size("max_memory"), 512<<20)),
		MaxConcurrent:   int(cmp.Or(t.Integer("max_concurrent"), 1024)),
		ClientTimeout:   cmp.Or(t.Duration("client_timeout"), time.Minute),
		UpstreamTimeout: cmp.Or(t.Duration("upstream_timeout"), 10*time.Minute),
	}
	if s.MaxBody > abi.MaxRequestBytes {
		t.Fail(`"max_body" must be at most "%dMiB", the limit of a check`, abi.MaxRequestBytes>>20)
	}
	if s.MaxMemory < 64<<20 {
		t.Fail(`"max_memory" must be at least "64MiB"`)
	}
	if t.Has("max_concurrent") && t.Integer("max_concurrent") < 1 {
		t.Fail(`"max_concurrent" must be at least 1`)
	}
	upstreamKey, _ := s.secret(t, "upstream_key")
	s.UpstreamKey = func() string { return upstreamKey }
	anthropicKey, _ := s.secret(t, "anthropic_key")
	s.AnthropicKey = func() string { return anthropicKey }
	s.AnthropicUpstream = t.String("anthropic_upstream")
	s.readPassthrough(t)
	s.readReviewers(t)
	s.readWebhook(t)
	l.readTrial(t)
	for i, values := range table.List[map[string]any](t, "keys", "a list of tables; write each as [[server.keys]]") {
		if err := s.readKey(table.New(values)); err != nil {
			t.Fail("keys[%d]: %w", i+1, err)
		}
	}
	if err := t.Done("key"); err != nil {
		root.Fail("[server]: %w", err)
	}
}

func (s *Server) readPassthrough(t *table.Table) {
	paths := t.Strings("passthrough")
	for _, path := range paths {
		if !strings.HasPrefix(path, "/") {
			t.Fail(`"passthrough": %q must be a path as the client sends it, such as "/v1/audio/*"`, path)
		}
	}
	var err error
	if s.Passthrough, err = glob.Names("passthrough", paths); err != nil {
		t.Fail("%w", err)
	}
}

func (s *Server) readKey(t *table.Table) error {
	entry := Key{Tenant: t.String("tenant"), Gateway: t.Bool("gateway"), Deps: map[string][]byte{}}
	for name, value := range t.Table("deps") {
		var err error
		if entry.Deps[name], err = json.Marshal(value); err != nil || name == "proxy" {
			t.Fail(`"deps": %q must have a JSON value, and a name other than "proxy"`, name)
		}
	}
	switch key, given := s.secret(t, "key"); {
	case !given:
		t.Fail(`needs "key_env", the environment variable that holds the key`)
	case entry.Gateway == (entry.Tenant != ""):
		t.Fail(`needs either "tenant" or, for a caller that may name the tenant itself, gateway = true`)
	case key != "":
		s.add(t, key, entry)
	}
	return t.Done("key")
}

func (s *Server) add(t *table.Table, key string, entry Key) {
	entry.Digest = sha256.Sum256([]byte(key))
	for _, other := range s.Keys {
		if other.Digest == entry.Digest {
			t.Fail("has the same key as another entry or the approver; give each its own")
		}
	}
	s.Keys = append(s.Keys, entry)
}

func (s *Server) secret(t *table.Table, key string) (value string, given bool) {
	given = t.Has(key) || t.Has(key+"_env")
	if unset := t.Unset(key); unset != nil {
		s.Unset = cmp.Or(s.Unset, unset)
		return "", true
	}
	// A key read from a file often ends in a line feed, which no header can carry.
	if value = strings.TrimSpace(t.Secret(key)); given && value == "" {
		t.Fail("%q is blank", key)
	}
	return value, given
}
