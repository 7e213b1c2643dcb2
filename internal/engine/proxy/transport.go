package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Transport is the proxy as an http.RoundTripper.
type Transport struct {
	Policies *chain.Policies
	Base     http.RoundTripper
	// Context returns a request's RunContext.
	Context func(*http.Request) (*view.Context, error)
}

// RoundTrip implements http.RoundTripper.
func (t *Transport) RoundTrip(r *http.Request) (*http.Response, error) {
	version, err := t.Policies.Pin()
	if err != nil {
		closeBody(r)
		return nil, err
	}
	route := RouteOf(r.URL.Path)
	if route == nil || r.Method != http.MethodPost {
		passes := listsModels(r) || PassesThrough(version.Settings().Server.Passthrough, r.URL.Path)
		version.Release()
		if passes {
			return t.Base.RoundTrip(r)
		}
		closeBody(r)
		return serve(r, func(w *pipeWriter, _ *http.Request) { w.refuse(format.Chat, Unsupported(r)) })
	}
	body, bodyErr := readRequest(r)
	return serve(r, func(w *pipeWriter, r *http.Request) {
		defer version.Release()
		run, err := t.Context(r)
		if err = cmp.Or(bodyErr, err); err != nil {
			w.refuse(route.Format, wire.Invalid(err))
			return
		}
		upstream := &Upstream{
			URL:     &url.URL{Scheme: r.URL.Scheme, Host: r.URL.Host},
			Timeout: version.Settings().Server.UpstreamTimeout, Transport: t.Base,
			refused: func(refusal *wire.Refusal) { w.refuse(route.Format, refusal) },
		}
		upstream.Guard(w, r, body, route, r.URL.Path, version.Begin(run))
	})
}

func listsModels(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(path.Clean(r.URL.Path)+"/", "/models/")
}

func closeBody(r *http.Request) {
	if r.Body != nil {
		_ = r.Body.Close()
	}
}

func readRequest(r *http.Request) ([]byte, error) {
	defer closeBody(r)
	if encoding := r.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return nil, errors.New("the request must not be compressed")
	}
	if r.Body == nil {
		return nil, nil
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, abi.MaxRequestBytes+1))
	if len(body) > abi.MaxRequestBytes {
		return nil, view.ErrTooLarge
	}
	return body, err
}

// serve runs a handler beside its caller, who gets the response as soon as its header is written.
func serve(r *http.Request, handle func(*pipeWriter, *http.Request)) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	body, pipe := io.Pipe()
	w := &pipeWriter{header: http.Header{}, pipe: pipe, responses: make(chan *http.Response, 1)}
	// A caller who has gone reads no more, and a write must not wait for it.
	stop := context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	go func() {
		defer cancel()
		handle(w, r.WithContext(ctx))
		w.WriteHeader(http.StatusOK)
		w.flushLast()
		stop()
		pipe.CloseWithError(w.err)
	}()
	select {
	case res := <-w.responses:
		res.Request, res.Body = r, cancelOnClose{body, cancel}
		return res, nil
	case <-r.Context().Done():
		return nil, r.Context().Err()
	}
}

type cancelOnClose struct {
	io.ReadCloser
	cancel context.CancelFunc
}

func (c cancelOnClose) Close() error {
	c.cancel()
	return c.ReadCloser.Close()
}

// A pipeWriter is an http.ResponseWriter whose response goes to a RoundTrip's caller.
type pipeWriter struct {
	header    http.Header
	pipe      *io.PipeWriter
	responses chan *http.Response
	started   bool
	// last is what has been written since the last flush. Sending it after the handler has returned keeps a body that
	// nobody reads from holding on to the policy.
	last []byte
	// err takes the place of the end of the body.
	err error
}

func (w *pipeWriter) Header() http.Header { return w.header }

func (w *pipeWriter) WriteHeader(status int) {
	if w.started {
		return
	}
	w.started = true
	w.responses <- &http.Response{
		Status: fmt.Sprint(status, " ", http.StatusText(status)), StatusCode: status,
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1, Header: w.header.Clone(), ContentLength: -1,
	}
}

func (w *pipeWriter) Write(p []byte) (int, error) {
	w.WriteHeader(http.StatusOK)
	w.last = append(w.last, p...)
	return len(p), nil
}

// Flush implements http.Flusher.
func (w *pipeWriter) Flush() { w.flushLast() }

func (w *pipeWriter) flushLast() {
	if len(w.last) > 0 {
		_, _ = w.pipe.Write(w.last)
		w.last = w.last[:0]
	}
}

// refuse ends the body with the cause. An error from RoundTrip itself would be retried, but client libraries
// return one that they meet in reading a body as it is.
func (w *pipeWriter) refuse(f wire.Format, r *wire.Refusal) {
	w.err = r.Cause
	if w.started {
		return
	}
	r.Final = true
	r.Advise(w.header)
	wire.WriteJSON(w, r.Status, f.Refusal(r))
}
