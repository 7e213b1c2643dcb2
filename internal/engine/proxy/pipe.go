package proxy

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

// serve runs a handler beside its caller, who gets the response as soon as its header is written.
func serve(r *http.Request, handle func(*pipeWriter, *http.Request)) (*http.Response, error) {
	ctx, cancel := context.WithCancel(r.Context())
	body, pipe := io.Pipe()
	w := &pipeWriter{header: http.Header{}, pipe: pipe, responses: make(chan *http.Response, 1)}
	// A caller who has gone reads no more, and a write must not wait for it.
	stop := context.AfterFunc(ctx, func() { pipe.CloseWithError(ctx.Err()) })
	go func() {
		defer cancel()
		w.run(handle, r.WithContext(ctx))
		w.WriteHeader(http.StatusOK)
		w.Flush()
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

// run keeps a panic to one request, as a server would. Its caller could not recover it on this goroutine.
func (w *pipeWriter) run(handle func(*pipeWriter, *http.Request), r *http.Request) {
	defer func() {
		if cause := recover(); cause != nil {
			failure := chain.Refuse(fmt.Errorf("internal error of type %T", cause))
			w.last = nil
			w.refuse(format.Chat, &wire.Refusal{Status: http.StatusInternalServerError, Message: failure.Message, Cause: failure.Err()})
		}
	}()
	handle(w, r)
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
func (w *pipeWriter) Flush() {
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
