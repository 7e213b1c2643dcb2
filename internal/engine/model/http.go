package model

import (
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net"
	"net/http"
	"strconv"
	"syscall"
	"time"
)

const (
	maxAttempts   = 4
	firstBackoff  = 100 * time.Millisecond
	maxReplyBytes = 16 << 20
)

type object = map[string]any

func newHTTPClient() *http.Client {
	return &http.Client{
		// A redirect would send the text, and perhaps the key, to a place that the policy does not name.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: 256, IdleConnTimeout: 90 * time.Second,
		},
	}
}

// unreadable is the error for a reply that is not what the model's kind gives.
func unreadable(why string) error { return errors.New("its reply could not be understood: " + why) }

// post sends body and decodes the answer into reply. It tries again after 429 and 5xx, while the deadline allows.
func (c *Client) post(ctx context.Context, body object, reply any) error {
	if c.config.Model != "" && c.config.Kind != Classifier {
		body["model"] = c.config.Model
	}
	maps.Copy(body, c.config.Options)
	encoded, err := json.Marshal(body)
	if err != nil {
		return errors.New(`its "options" cannot be written as JSON`)
	}
	for attempt := 1; ; attempt++ {
		status, header, data, err := c.exchange(ctx, encoded)
		switch {
		case err != nil:
			return err
		case status == http.StatusOK && json.Unmarshal(data, reply) != nil:
			return unreadable("it is not the JSON of a " + c.config.Kind + " model")
		case status == http.StatusOK:
			return nil
		case status != http.StatusTooManyRequests && status < 500 || attempt == maxAttempts:
			return statusError(status)
		}
		backoff := firstBackoff << (attempt - 1)
		pause := max(backoff/2+rand.N(backoff/2), retryAfter(header))
		if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < pause {
			return statusError(status)
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (c *Client) exchange(ctx context.Context, body []byte) (status int, header http.Header, data []byte, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.endpoint, bytes.NewReader(body))
	if err != nil {
		return 0, nil, nil, errors.New(`its "url" is not valid`)
	}
	req.Header.Set("Content-Type", "application/json")
	// This is not sent. It lets the transport repeat a request whose kept-alive connection the server had closed.
	req.Header["Idempotency-Key"] = nil
	if c.config.APIKey != "" {
		req.Header.Set("Authorization", "Bearer "+c.config.APIKey)
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return 0, nil, nil, networkError(err)
	}
	defer resp.Body.Close()
	if data, err = io.ReadAll(io.LimitReader(resp.Body, maxReplyBytes+1)); err != nil {
		return 0, nil, nil, networkError(err)
	}
	if len(data) > maxReplyBytes {
		return 0, nil, nil, fmt.Errorf("its reply exceeds %d MiB", maxReplyBytes>>20)
	}
	return resp.StatusCode, resp.Header, data, nil
}

func retryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 31); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if when, err := http.ParseTime(value); err == nil {
		return time.Until(when)
	}
	return 0
}

// networkError keeps only the kind of fault, since the original names the address and may quote the reply.
func networkError(err error) error {
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return errors.New(`its server's name was not found; check "url"`)
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return errors.New("its server's certificate is not trusted")
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return errors.New(`its server does not speak HTTPS; check "url"`)
	}
	if errors.Is(err, syscall.ECONNREFUSED) {
		return errors.New(`its server refused the connection; start it, or check "url"`)
	}
	return errors.New("the connection to its server failed")
}

func statusError(status int) error {
	hint := ""
	switch {
	case status >= 300 && status < 400:
		hint = `; redirects are not followed, so put the final address in "url"`
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		hint = `; check "api_key_env"`
	case status == http.StatusNotFound:
		hint = `; check "url", "kind" and "model"`
	case status == http.StatusBadRequest || status == http.StatusRequestEntityTooLarge || status == http.StatusUnprocessableEntity:
		hint = `; check "model", "context_tokens" and "options" against the server's log`
	}
	return fmt.Errorf("its server answered %d %s%s", status, http.StatusText(status), hint)
}
