package policy

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/table"
)

// soleReviewer is the name of whoever holds the key of approver_key_env.
const soleReviewer = "approver"

const maxReviewerName = 128

func (s *Server) readReviewers(t *table.Table) {
	if key, _ := s.secret(t, "approver_key"); key != "" {
		s.add(t, key, Key{Approver: true, Reviewer: soleReviewer})
	}
	for i, values := range table.List[map[string]any](t, "reviewers", "a list of tables; write each as [[server.reviewers]]") {
		if err := s.readReviewer(table.New(values)); err != nil {
			t.Fail("reviewers[%d]: %w", i+1, err)
		}
	}
}

func (s *Server) readReviewer(t *table.Table) error {
	entry := Key{Approver: true, Reviewer: t.String("name"), Tenants: t.Strings("tenants")}
	switch key, given := s.secret(t, "key"); {
	case entry.Reviewer == "" || len(entry.Reviewer) > maxReviewerName:
		t.Fail(`needs a "name" of at most %d bytes, for the audit log`, maxReviewerName)
	case !given:
		t.Fail(`needs "key_env", the environment variable that holds the key`)
	case t.Has("tenants") && len(entry.Tenants) == 0:
		t.Fail(`"tenants" is empty; name some, or leave it out for all`)
	case slices.Contains(entry.Tenants, "*"):
		t.Fail(`"tenants" takes exact names; leave it out for all`)
	case key != "":
		s.add(t, key, entry)
	}
	return t.Done("key")
}

// minWebhookSecret is the least that the Standard Webhooks scheme allows.
const minWebhookSecret = 24

func (s *Server) readWebhook(t *table.Table) {
	address, hasAddress := s.secret(t, "webhook")
	encoded, hasSecret := s.secret(t, "webhook_secret")
	if hasAddress != hasSecret {
		t.Fail(`"webhook" and "webhook_secret_env" need each other`)
	}
	if address == "" || encoded == "" {
		return
	}
	// The messages quote neither, since a URL may hold a secret too.
	if u, err := url.Parse(address); err != nil || !slices.Contains([]string{"http", "https"}, u.Scheme) || u.Host == "" {
		t.Fail(`"webhook" must be a URL that begins with http:// or https://`)
	}
	secret, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(encoded, "whsec_"))
	if err != nil || len(secret) < minWebhookSecret {
		t.Fail(`"webhook_secret" must be at least %d bytes in base64; make one with: echo whsec_$(openssl rand -base64 32)`, minWebhookSecret)
	}
	s.Webhook = func() (string, []byte) { return address, secret }
}
