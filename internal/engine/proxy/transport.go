package proxy

import (
	"bytes"
	"cmp"
	"errors"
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
	route := routeOf(r.URL.Path)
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
		_ = upstream.Guard(w, r, body, route, r.URL.Path, version.Begin(run))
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
	body := bytes.NewBuffer(make([]byte, 0, min(max(0, r.ContentLength), abi.MaxRequestBytes)+bytes.MinRead))
	_, err := body.ReadFrom(io.LimitReader(r.Body, abi.MaxRequestBytes+1))
	if body.Len() > abi.MaxRequestBytes {
		return nil, view.ErrTooLarge
	}
	return body.Bytes(), err
}
