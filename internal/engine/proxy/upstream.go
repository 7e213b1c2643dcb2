package proxy

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

var errSilent = errors.New("nothing came within upstream_timeout")

// Upstream is the server that the proxy stands before.
type Upstream struct {
	URL *url.URL
	// Key, if set, takes the place of the caller's.
	Key string
	// KeyHeader is the header that the upstream wants it in, if that is not Authorization.
	KeyHeader string
	// Timeout bounds each wait for the upstream: for its reply to begin, and for the next piece of it.
	Timeout   time.Duration
	Transport http.RoundTripper
	// KeepAlive is how long a stream may stay silent. The default suits load balancers that give up after a minute.
	KeepAlive time.Duration

	// refused, if set, answers what the guards refuse.
	refused func(*wire.Refusal)
}

// ParseURL reads an upstream's base URL. Its error does not quote the URL, which may hold a secret.
func ParseURL(base string) (*url.URL, error) {
	u, err := url.Parse(base)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Host == "" || u.User != nil || u.RawQuery != "" {
		return nil, errors.New("the upstream must be a base URL that begins with http:// or https:// and has no password or query, such as https://api.openai.com/v1")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	if routeOf(u.Path) != nil {
		return nil, errors.New("the upstream must be the base URL that a client would be given, which usually ends in /v1")
	}
	return u, nil
}

// NewTransport keeps enough idle connections for a busy proxy. The default of two would dial for most requests.
func NewTransport() *http.Transport {
	t := http.DefaultTransport.(*http.Transport).Clone()
	t.MaxIdleConns, t.MaxIdleConnsPerHost = 1024, 1024
	return t
}

// Models passes on a request for the list of models, or for one of them. It carries no text.
func (u *Upstream) Models(w http.ResponseWriter, r *http.Request, id string) {
	if strings.Contains(id, "..") || strings.ContainsAny(id, `\%`) {
		wire.Invalid(errors.New("that is not a model's id")).Write(w)
		return
	}
	u.PassThrough(w, r, strings.TrimSuffix("/models/"+id, "/"), nil)
}

// PassThrough forwards a request and its reply unchecked.
func (u *Upstream) PassThrough(w http.ResponseWriter, r *http.Request, path string, body []byte) {
	res, refusal := u.call(r, path, body, r.Header.Get("Content-Type")) //nolint:bodyclose // The linter expects an error beside a response.
	if refusal != nil {
		refusal.Write(w)
		return
	}
	defer res.Body.Close()
	passOn(w, res)
}

func (u *Upstream) call(r *http.Request, path string, body []byte, contentType string) (*http.Response, *wire.Refusal) {
	ctx, cancel := context.WithCancelCause(r.Context())
	watched := &watchedBody{ctx: ctx, cancel: cancel, timeout: u.Timeout, timer: time.AfterFunc(u.Timeout, func() { cancel(errSilent) })}
	target := *u.URL
	target.Path, target.RawPath, target.RawQuery = target.Path+path, "", r.URL.RawQuery
	out := (&http.Request{Method: r.Method, URL: &target, Header: make(http.Header, len(r.Header)+1)}).WithContext(ctx)
	copyHeader(out.Header, r.Header)
	u.authorize(out.Header)
	if body != nil {
		// Under the caller's type the upstream could read checked JSON as a form, or in another character set.
		out.Header.Set("Content-Type", contentType)
		out.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(body)), nil }
		out.Body, _ = out.GetBody()
		out.ContentLength = int64(len(body))
	}
	res, err := u.Transport.RoundTrip(out)
	if err != nil {
		defer watched.stop()
		return nil, upstreamFailure(r.Context(), "the upstream did not answer", watched.explain(err))
	}
	watched.body, res.Body = res.Body, watched
	if res.StatusCode/100 == 3 && res.StatusCode != http.StatusNotModified {
		_ = watched.Close()
		// The client would follow it, with its text unmasked and past the output guards.
		return nil, wire.BadUpstream("the upstream answered with a redirect; give guardrail the final URL")
	}
	return res, nil
}

var credentialHeaders = []string{"Authorization", "X-Api-Key", "Api-Key"}

func (u *Upstream) authorize(h http.Header) {
	if u.Key == "" {
		return
	}
	for _, name := range credentialHeaders {
		h.Del(name)
	}
	if u.KeyHeader != "" {
		h.Set(u.KeyHeader, u.Key)
	} else {
		h.Set("Authorization", "Bearer "+u.Key)
	}
}

// ForAnthropic returns the upstream as Anthropic's routes need it. Its clients are given a base URL without /v1.
func (u Upstream) ForAnthropic() *Upstream {
	base := *u.URL
	base.Path = strings.TrimSuffix(base.Path, "/v1") + "/v1"
	u.URL, u.KeyHeader = &base, "X-Api-Key"
	return &u
}

// ForAzure returns the upstream as the routes of Azure's client need it, which all begin with /openai.
func (u Upstream) ForAzure() *Upstream {
	base := *u.URL
	base.Path = strings.TrimSuffix(strings.TrimSuffix(base.Path, "/v1"), "/openai")
	u.URL, u.KeyHeader = &base, "Api-Key"
	return &u
}

func upstreamFailure(ctx context.Context, what string, err error) *wire.Refusal {
	// Whoever cut the call off may have said why, and then the upstream is not to blame.
	if given, ok := errors.AsType[*wire.Refusal](context.Cause(ctx)); ok {
		r := *given
		return &r
	}
	r := wire.BadUpstream("%s: %v", what, err)
	if errors.Is(ctx.Err(), context.Canceled) {
		r.Code = "cancelled"
	}
	if errors.Is(err, errSilent) && ctx.Err() == nil {
		r.Status = http.StatusGatewayTimeout
	}
	return r
}

// A watchedBody ends the call if the upstream falls silent. Time spent between reads is not the upstream's.
type watchedBody struct {
	body    io.ReadCloser
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timer   *time.Timer
	timeout time.Duration
}

func (b *watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(b.timeout)
	n, err := b.body.Read(p)
	b.timer.Stop()
	return n, b.explain(err)
}

func (b *watchedBody) explain(err error) error {
	if err != nil && errors.Is(context.Cause(b.ctx), errSilent) {
		return errSilent
	}
	return err
}

func (b *watchedBody) Close() error {
	defer b.stop()
	return b.body.Close()
}

func (b *watchedBody) stop() {
	b.timer.Stop()
	b.cancel(nil)
}

func passOn(w http.ResponseWriter, res *http.Response) {
	copyHeader(w.Header(), res.Header)
	if encoding := res.Header["Content-Encoding"]; encoding != nil {
		w.Header()["Content-Encoding"] = encoding
	}
	w.WriteHeader(res.StatusCode)
	if _, err := io.Copy(flushing{w}, res.Body); err != nil {
		// Ending normally would pass half a body off as a whole one.
		panic(http.ErrAbortHandler)
	}
}

// flushing sends each piece at once, since what passes through may be a stream.
type flushing struct{ http.ResponseWriter }

func (w flushing) Write(p []byte) (int, error) {
	n, err := w.ResponseWriter.Write(p)
	_ = http.NewResponseController(w.ResponseWriter).Flush()
	return n, err
}

// unforwarded headers describe one connection, or bytes that the proxy may change.
// Without the caller's Accept-Encoding, the transport asks for gzip and undoes it.
var unforwarded = map[string]bool{
	"Connection": true, "Keep-Alive": true, "Proxy-Connection": true, "Proxy-Authenticate": true, "Proxy-Authorization": true,
	"Te": true, "Trailer": true, "Transfer-Encoding": true, "Upgrade": true, "Expect": true, "Alt-Svc": true, "Range": true,
	"Accept-Encoding": true, "Content-Encoding": true, "Content-Length": true, "Content-Digest": true, "Content-Md5": true,
}

func copyHeader(to, from http.Header) {
	for name, values := range from {
		if !unforwarded[name] && !strings.HasPrefix(name, "Access-Control-") && !strings.HasPrefix(name, "Guardrail-") {
			to[name] = values
		}
	}
	for _, names := range from["Connection"] {
		for name := range strings.SplitSeq(names, ",") {
			to.Del(strings.TrimSpace(name))
		}
	}
}
