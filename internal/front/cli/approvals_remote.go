package cli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// reviewerKeyVariable takes the place of a flag, which other users of the machine could read.
const reviewerKeyVariable = "GUARDRAIL_REVIEWER_KEY"

// maxAnswerBytes has room for a full store's list, escaped.
const maxAnswerBytes = 4 * state.MaxApprovalBytes

// A remoteDesk is a running server.
type remoteDesk struct {
	client    *http.Client
	base, key string
}

func newRemoteDesk(server string) (desk, error) {
	if u, err := url.Parse(server); err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" {
		return nil, errors.New("--server must be a URL, such as http://127.0.0.1:8787")
	}
	key := strings.TrimSpace(os.Getenv(reviewerKeyVariable))
	if key == "" {
		return nil, errors.New("--server needs a reviewer's key in " + reviewerKeyVariable)
	}
	client := &http.Client{
		Timeout: 30 * time.Second,
		// The key goes to the server that was named, and to no other.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	base := strings.TrimSuffix(strings.TrimRight(server, "/"), "/v1")
	return &remoteDesk{client, base + "/v1/approvals", key}, nil
}

func (d *remoteDesk) Approvals(ctx context.Context) ([]chain.Approval, error) {
	var list struct{ Approvals []chain.Approval }
	err := d.ask(ctx, http.MethodGet, "", nil, &list)
	return list.Approvals, err
}

func (d *remoteDesk) Case(ctx context.Context, id string) (found chain.Case, _ error) {
	err := d.ask(ctx, http.MethodGet, "/"+url.PathEscape(id), nil, &found)
	return found, err
}

func (d *remoteDesk) Settle(ctx context.Context, id string, status state.Status, review chain.Review) error {
	verb := "/reject"
	if status == state.Approved {
		verb = "/approve"
	}
	return d.ask(ctx, http.MethodPost, "/"+url.PathEscape(id)+verb, jsondoc.Object{}.Text("note", review.Note).JSON(), new(struct{}))
}

func (d *remoteDesk) ask(ctx context.Context, method, path string, body []byte, answer any) error {
	req, err := http.NewRequestWithContext(ctx, method, d.base+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+d.key)
	req.Header.Set("Content-Type", "application/json")
	res, err := d.client.Do(req)
	if err != nil {
		return fmt.Errorf("the server did not answer: %w", err)
	}
	defer res.Body.Close()
	decoder := json.NewDecoder(io.LimitReader(res.Body, maxAnswerBytes))
	if res.StatusCode == http.StatusOK && decoder.Decode(answer) == nil {
		return nil
	}
	var refusal struct{ Error struct{ Message string } }
	switch {
	case decoder.Decode(&refusal) != nil, refusal.Error.Message == "":
		return fmt.Errorf("the server's answer, with status %d, is not guardrail's; check --server", res.StatusCode)
	case res.StatusCode == http.StatusUnauthorized:
		return errors.New("the server does not know the key in " + reviewerKeyVariable)
	}
	return errors.New(refusal.Error.Message)
}

func (d *remoteDesk) Close() error {
	d.client.CloseIdleConnections()
	return nil
}
