package server_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/redis"
	"github.com/guardrail/guardrail/internal/front/server"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// begin sends a request's head and the start of its body, and returns the status of the answer.
func begin(t *testing.T, s *servertest.Server, header, body string) int {
	t.Helper()
	conn, err := net.Dial("tcp", strings.TrimPrefix(s.URL, "http://"))
	if err != nil {
		t.Fatal(err)
	}
	defer io.Closer(conn).Close()
	fmt.Fprintf(conn, "%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n\r\n%s", check, header, body)
	res, err := http.ReadResponse(bufio.NewReader(conn), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	return res.StatusCode
}

func TestALargeBodyIsRefusedBeforeItHasArrived(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\nmax_body = '64KiB'", nil)
	s.Do(check, input(strings.Repeat("x", 64<<10-len(input(""))))).Want(t, 200)
	if status := begin(t, s, "Content-Length: 65537", "{"); status != 413 {
		t.Errorf("with a length: status %d", status)
	}
	if status := begin(t, s, "Transfer-Encoding: chunked", "10001\r\n"+strings.Repeat(" ", 65537)+"\r\n"); status != 413 {
		t.Errorf("in chunks: status %d", status)
	}
}

func TestAClientThatStopsSendingIsDropped(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\nclient_timeout = '200ms'", nil)
	if status := begin(t, s, "Content-Length: 100", "{"); status != 408 {
		t.Errorf("status %d", status)
	}
}

func TestAClientThatStopsReadingIsDropped(t *testing.T) {
	dropped := make(chan struct{})
	s := servertest.Start(t, words("input", "block", "acorn")+"[server]\nclient_timeout = '200ms'", func(w http.ResponseWriter, _ *http.Request) {
		defer close(dropped)
		for piece := make([]byte, 1<<20); ; {
			if _, err := w.Write(piece); err != nil {
				return
			}
		}
	})
	defer s.Open("GET /v1/models", "").Body.Close()
	<-dropped
}

// gate returns a guard that holds each check until open is called.
func gate() (guard host.Option, entered chan struct{}, open func()) {
	entered, opened := make(chan struct{}, 1), make(chan struct{})
	return host.WithGuard("gate", func(context.Context, host.Subject) (host.Result, error) {
		entered <- struct{}{}
		<-opened
		return host.Result{}, nil
	}), entered, sync.OnceFunc(func() { close(opened) })
}

const gated = "[[input]]\nguard = 'gate'\ntimeout = '1m'\n"

func postLater(url string) chan int {
	status := make(chan int, 1)
	go func() {
		defer close(status)
		if res, err := http.Post(url+"/v1/check", "", strings.NewReader(input("hi"))); err == nil {
			status <- res.StatusCode
			_ = res.Body.Close()
		}
	}()
	return status
}

func TestAFullServerRefusesAtOnceAndStillAnswersProbes(t *testing.T) {
	guard, entered, open := gate()
	defer open()
	s := servertest.Start(t, gated+"[server]\nmax_concurrent = 1", nil, guard)
	first := postLater(s.URL)
	<-entered
	s.Do(check, input("hi")).Want(t, 429, `"verdict":"error"`)
	s.Do("POST /beta/litellm_basic_guardrail_api", "{}").Want(t, 200, "BLOCKED")
	s.Do("GET /readyz", "").Want(t, 200)
	open()
	<-first
	eventually(t, "a free place", func() bool { return s.Do(check, input("hi")).Status == 200 })
}

// listen serves on the server's own listener, until stop is called.
func listen(t *testing.T, s *servertest.Server) (url string, stop func(), stopped chan error) {
	t.Helper()
	ctx, stop := context.WithCancel(t.Context())
	listener, err := s.Listen(ctx)
	if err != nil {
		t.Fatal(err)
	}
	stopped = make(chan error, 1)
	go func() { stopped <- s.Serve(ctx, listener) }()
	return "http://" + listener.Addr().String(), stop, stopped
}

func TestAStopLetsRequestsFinish(t *testing.T) {
	guard, entered, open := gate()
	defer open()
	s, err := servertest.TryStart(t, gated, server.Config{Listen: "127.0.0.1:0"}, guard)
	if err != nil {
		t.Fatal(err)
	}
	url, stop, stopped := listen(t, s)
	status := postLater(url)
	<-entered
	stop()
	eventually(t, "readiness to end", func() bool { return s.Do("GET /readyz", "").Status == 503 })
	open()
	if status, err := <-status, <-stopped; status != 200 || err != nil {
		t.Errorf("status %d, error %v", status, err)
	}
}

func TestAnEditTakesEffectAndABrokenOneLeavesTheOldPolicy(t *testing.T) {
	s := servertest.Start(t, words("input", "block", "first"), nil)
	watch(t, s)
	blocks := func(word string) func() bool {
		return func() bool { return strings.Contains(s.Do(check, input(word)).Body, `"block"`) }
	}
	s.Edit(words("input", "block", "second"))
	eventually(t, "the edit", blocks("second"))

	s.Edit(`include = ["pack.toml"]`)
	eventually(t, "a complaint", func() bool { return strings.Contains(s.Log.String(), "pack.toml") })
	s.Do(check, input("second")).Want(t, 200, `"block"`)
	s.Do("GET /readyz", "").Want(t, 200, `"reload_failed":true`)

	pack := filepath.Join(filepath.Dir(s.PolicyFile), "pack.toml")
	for _, word := range []string{"third", "forth"} {
		// Editors save by renaming.
		if err := os.WriteFile(pack+".new", []byte(words("input", "block", word)), 0o600); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(pack+".new", pack); err != nil {
			t.Fatal(err)
		}
		eventually(t, "the included file", blocks(word))
	}
	s.Do("GET /readyz", "").Want(t, 200, `"reload_failed":false`)
}

func TestKeysFollowAReloadThatKeepsTheServerClosed(t *testing.T) {
	policy := words("input", "block", "acorn")
	// The address is only validated: the test's own listener is on loopback.
	s, err := servertest.TryStart(t, policy+keys, server.Config{Listen: ":8787"})
	if err != nil {
		t.Fatal(err)
	}
	s.Edit(policy)
	if err := s.Reload(t.Context()); err == nil {
		t.Error("a policy without keys was loaded")
	}
	s.Do(check, input("hi")).Want(t, 401)

	s.Edit(policy + strings.Replace(keys, "acme-key", "acme-key2", 1))
	if err := s.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Do(check, input("hi"), acme).Want(t, 401)
	s.Do(check, input("hi"), acme+"2").Want(t, 200)
}

const once = "[[input]]\nguard = 'rate_limit'\ngrant = ['counter']\nconfig = { limit = 1, window = '1h' }\n"

func TestCountersSurviveAReload(t *testing.T) {
	s := servertest.Start(t, once, servertest.Parrot)
	s.Do(chat, input("hi")).Want(t, 200)
	s.Edit(words("input", "block", "acorn") + once)
	if err := s.Reload(t.Context()); err != nil {
		t.Fatal(err)
	}
	s.Do(chat, input("hi")).Want(t, 429, `"guard":"rate_limit"`)
}

func TestReplicasShareCountersAndApprovals(t *testing.T) {
	policy := words("input", "ask", "acorn") + once + fmt.Sprintf("[store]\nurl = %q\n", testenv.StartRedis(t).URL) + keys
	one, other := servertest.Start(t, policy, nil), servertest.Start(t, policy, nil)
	id := gjson.Get(one.Do(check, input("acorn"), acme).Body, "approval_id").String()
	other.Do("POST /v1/approvals/"+id+"/approve", "", boss).Want(t, 200)
	one.Do(check, input("acorn"), acme).Want(t, 200, `"pass"`)
	other.Do(check, input("hi"), acme).Want(t, 200, `"guard":"rate_limit"`)
}
