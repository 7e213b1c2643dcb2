package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

const eventStream = "text/event-stream"

// Remote is a Streamable HTTP server.
type Remote struct {
	url    string
	header http.Header
	client *http.Client
}

// NewRemote returns a server that gets the header with each request.
func NewRemote(address string, header http.Header) (*Remote, error) {
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("--url must begin with http:// or https:// and name a host")
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost = 64
	return &Remote{address, header, &http.Client{Transport: transport, CheckRedirect: withinOrigin}}, nil
}

// withinOrigin keeps credentials and arguments from going to a host that the user did not name.
func withinOrigin(next *http.Request, before []*http.Request) error {
	first := before[0]
	isSame := next.URL.Host == first.URL.Host && next.URL.Scheme == first.URL.Scheme && next.Method == first.Method
	if !isSame || len(before) > 3 {
		return http.ErrUseLastResponse
	}
	return nil
}

func (r *Remote) do(ctx context.Context, method string, m message, via route) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, r.url, bytes.NewReader(m.JSON()))
	if err != nil {
		return nil, notSent{err}
	}
	maps.Copy(req.Header, via.header)
	maps.Copy(req.Header, r.header)
	req.Header.Set("Accept", "application/json, "+eventStream)
	if m.IsSet() {
		req.Header.Set("Content-Type", "application/json")
		describe(req.Header, m)
	}
	resp, err := r.client.Do(req)
	if err != nil {
		// The URL may hold a key.
		failure := fmt.Errorf("the MCP server cannot be reached: %w", errors.Unwrap(err))
		if op, ok := errors.AsType[*net.OpError](err); ok && op.Op == "dial" {
			return nil, notSent{failure}
		}
		return nil, failure
	}
	if via.answered != nil {
		via.answered(resp)
	}
	return resp, nil
}

func (r *Remote) send(ctx context.Context, m message, via route) (message, error) {
	if m.isRequest() {
		via.release()
	}
	// The request outlives ctx once it is answered, for its connection to be used again.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	if ctx.Err() != nil {
		return message{}, notSent{ctx.Err()}
	}
	resp, err := r.do(life, http.MethodPost, m, via)
	if err != nil {
		end()
		return message{}, err
	}
	defer func() { go discard(resp.Body, end) }()
	succeeded := resp.StatusCode/100 == 2
	switch {
	case succeeded && !m.isRequest():
		return message{}, nil
	case succeeded && isStream(resp):
		return readStream(resp.Body, m, via)
	}
	response, err := readBody(resp.Body)
	isAnswer := err == nil && response.isResponse() && m.isRequest() && keyOf(response.id) == keyOf(m.id)
	switch {
	case isAnswer:
		return response, nil
	case !succeeded:
		return message{}, statusError(resp.StatusCode, via)
	case err != nil:
		return message{}, fmt.Errorf("%w: %w", errGarbage, err)
	}
	return message{}, fmt.Errorf("%w: it is not the answer to the request", errGarbage)
}

// discard gives a server a moment to end its response.
func discard(body io.ReadCloser, end context.CancelFunc) {
	defer end()
	defer time.AfterFunc(time.Second, end).Stop()
	_, _ = io.CopyN(io.Discard, body, 4<<10)
	_ = body.Close()
}

func isStream(resp *http.Response) bool {
	return strings.HasPrefix(strings.ToLower(resp.Header.Get("Content-Type")), eventStream)
}

// statusError leaves out the body, which no guard has read.
func statusError(status int, via route) error {
	remedy := ""
	switch {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		remedy = "; give it credentials with --header"
	case status == http.StatusNotFound && via.header.Get(headerSession) != "":
		remedy = "; its session has ended, so connect again"
	}
	return fmt.Errorf("the MCP server answered with HTTP status %d%s", status, remedy)
}

func readBody(body io.Reader) (message, error) {
	raw, err := io.ReadAll(io.LimitReader(body, maxMessage+1))
	switch {
	case err != nil:
		return message{}, err
	case len(raw) > maxMessage:
		return message{}, errTooLarge
	}
	return readMessage(raw)
}

// readStream returns the response to a request. With no request it reads to the stream's end.
func readStream(body io.Reader, request message, via route) (message, error) {
	events := wire.NewEventReader(body, maxMessage)
	for {
		data, err := events.Next()
		if err != nil {
			return message{}, fmt.Errorf("the MCP server's stream ended without an answer: %w", err)
		}
		if len(bytes.TrimSpace(data)) == 0 {
			continue
		}
		m, err := readMessage(data)
		switch {
		case err != nil:
			return message{}, fmt.Errorf("%w: %w", errGarbage, err)
		case !m.isResponse():
			via.hear(m)
		case request.id.IsSet() && keyOf(m.id) == keyOf(request.id):
			return m, nil
		}
	}
}

// listen reads the stream on which a server with sessions speaks of its own accord. It reports whether there was one.
func (r *Remote) listen(ctx context.Context, via route, opened func()) bool {
	resp, err := r.do(ctx, http.MethodGet, message{}, via)
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK || !isStream(resp) {
		return false
	}
	opened()
	_, _ = readStream(resp.Body, message{}, via)
	return true
}

func (r *Remote) endSession(ctx context.Context, via route) {
	if resp, err := r.do(ctx, http.MethodDelete, message{}, via); err == nil {
		_ = resp.Body.Close()
	}
}
