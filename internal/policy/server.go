package policy

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
)

// Server is the [server] table.
type Server struct {
	Listen, Upstream string
	// UpstreamKey is a function so that printing the settings cannot show it.
	UpstreamKey func() string
	Keys        []Key

	MaxBody, MaxConcurrent         int
	ClientTimeout, UpstreamTimeout time.Duration

	// Unset names a key's environment variable that is empty. It stops only the server:
	// an agent's hook must be able to load the same policy without holding the approver's key.
	Unset error
}

// Key is a key that the server accepts.
type Key struct {
	Digest [sha256.Size]byte
	Tenant string
	// A Gateway may name the tenant of each request. An Approver may settle approvals, and nothing else.
	Gateway, Approver bool
}

func (l *loader) readServer(root *table) {
	t, s := &table{values: root.table("server")}, &l.Server
	*s = Server{
		Listen:          t.string("listen"),
		Upstream:        t.string("upstream"),
		MaxBody:         int(cmp.Or(t.size("max_body"), abi.MaxRequestBytes)),
		MaxConcurrent:   int(cmp.Or(t.integer("max_concurrent"), 1024)),
		ClientTimeout:   cmp.Or(t.duration("client_timeout"), time.Minute),
		UpstreamTimeout: cmp.Or(t.duration("upstream_timeout"), 10*time.Minute),
	}
	if s.MaxBody > abi.MaxRequestBytes {
		t.fail(`"max_body" must be at most "%dMiB", the limit of a check`, abi.MaxRequestBytes>>20)
	}
	if t.has("max_concurrent") && t.integer("max_concurrent") < 1 {
		t.fail(`"max_concurrent" must be at least 1`)
	}
	upstreamKey, _ := s.secret(t, "upstream_key")
	s.UpstreamKey = func() string { return upstreamKey }
	if key, _ := s.secret(t, "approver_key"); key != "" {
		s.add(t, key, Key{Approver: true})
	}
	for i, values := range list[map[string]any](t, "keys", "a list of tables; write each as [[server.keys]]") {
		if err := s.readKey(&table{values: values}); err != nil {
			t.fail("keys[%d]: %w", i+1, err)
		}
	}
	if err := t.done("key"); err != nil {
		root.fail("[server]: %w", err)
	}
}

func (s *Server) readKey(t *table) error {
	entry := Key{Tenant: t.string("tenant"), Gateway: t.bool("gateway")}
	switch key, given := s.secret(t, "key"); {
	case !given:
		t.fail(`needs "key_env", the environment variable that holds the key`)
	case entry.Gateway == (entry.Tenant != ""):
		t.fail(`needs either "tenant" or, for a caller that may name the tenant itself, gateway = true`)
	case key != "":
		s.add(t, key, entry)
	}
	return t.done("key")
}

func (s *Server) add(t *table, key string, entry Key) {
	entry.Digest = sha256.Sum256([]byte(key))
	for _, other := range s.Keys {
		if other.Digest == entry.Digest {
			t.fail("has the same key as another entry or the approver; give each its own")
		}
	}
	s.Keys = append(s.Keys, entry)
}

func (s *Server) secret(t *table, key string) (value string, given bool) {
	given = t.has(key) || t.has(key+"_env")
	if variable := t.string(key + "_env"); variable != "" && !t.has(key) && os.Getenv(variable) == "" {
		s.Unset = cmp.Or(s.Unset, fmt.Errorf("%q names the environment variable %s, which is not set", key+"_env", variable))
		return "", true
	}
	// A key read from a file often ends in a line feed, which no header can carry.
	if value = strings.TrimSpace(t.secret(key)); given && value == "" {
		t.fail("%q is blank", key)
	}
	return value, given
}
