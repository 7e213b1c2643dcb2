// Command loadtest puts guardrail serve under load from a second process, on loopback. It fails if a target is missed.
//
//	go run ./test/load soak        requests from many connections, with reloads and a guard that spins: none wrong or dropped
//	go run ./test/load throughput  the proxy against a bare one
//	go run ./test/load turn        one more turn of a long agent run, in each format
//	go run ./test/load interfaces  a small and a large text through each interface that users call
//	go run ./test/load memory      the peak under one huge list, and under a crowd of large requests; needs Linux
//	go run ./test/load hangs       the latency of good requests while a guard spins on others
//	go run ./test/load tenants     latency and memory with many tenants
package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/proxy"
	"github.com/guardrail/guardrail/internal/front/cli"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

var (
	connections = flag.Int("connections", 64, "connections, each with one request under way")
	limit       = flag.Duration("limit", 10*time.Minute, "give up after this long")
)

func main() {
	flag.Parse()
	var err error
	switch flag.Arg(0) {
	case "soak":
		err = run(soak)
	case "throughput":
		err = run(throughput)
	case "turn":
		err = run(turn)
	case "interfaces":
		err = run(interfaces)
	case "memory":
		err = run(memory)
	case "hangs":
		err = run(hangs)
	case "tenants":
		err = run(tenants)
	// The servers under test are this program, started again.
	case "serve":
		os.Exit(cli.Main())
	case "guardrail":
		os.Args = os.Args[1:]
		os.Exit(cli.Main())
	case "files":
		err = serveFiles()
	case "bare":
		err = bare(flag.Arg(1))
	default:
		err = errors.New("usage: loadtest [flags] soak|throughput|turn|interfaces|memory|hangs|tenants")
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "loadtest:", err)
		os.Exit(1)
	}
}

// A rig is a model server, and a folder for the servers that stand before it.
type rig struct {
	dir, upstream string
	// self is this program.
	self    string
	client  *http.Client
	started []*exec.Cmd
}

func run(test func(context.Context, *rig) error) error {
	ctx, cancel := context.WithTimeout(context.Background(), *limit)
	defer cancel()
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
	defer stop()
	dir, err := os.MkdirTemp("", "loadtest")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	self, err := os.Executable()
	if err != nil {
		return err
	}
	model := httptest.NewServer(http.HandlerFunc(answer))
	defer model.Close()
	transport := proxy.NewTransport()
	transport.MaxConnsPerHost = *connections
	r := &rig{dir: dir, self: self, upstream: model.URL, client: &http.Client{Transport: transport}}
	defer func() {
		for _, cmd := range r.started {
			_ = cmd.Process.Kill()
			_ = cmd.Wait()
		}
	}()
	return test(ctx, r)
}

// streamedText is the answer to a request that has tools and asks for a stream.
var streamedText atomic.Pointer[string]

func answerAgent(w http.ResponseWriter, r *http.Request, stream bool) {
	model := llmtest.Model{Answer: func(string) llmtest.Turn { return llmtest.NextStep }}
	r.Body = http.NoBody
	if stream {
		model.Split = func(text string) []string { return strings.SplitAfter(text, "\n") }
		model.Answer = func(string) llmtest.Turn { return llmtest.Turn{Text: *streamedText.Load()} }
		r.Body = io.NopCloser(strings.NewReader(`{"stream":true}`))
	}
	model.ServeHTTP(w, r)
}

// answer is a model that takes no time. It repeats the request's metadata.answer.
func answer(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if bytes.Contains(body, []byte(`"tools":`)) {
		answerAgent(w, r, bytes.Contains(body, []byte(`"stream":true`)))
		return
	}
	const opening = `{"id":"chatcmpl-1","created":1700000000,"model":"m",`
	text := gjson.GetBytes(body, "metadata.answer").Raw
	if gjson.GetBytes(body, "stream").Bool() {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: %s\"choices\":[{\"index\":0,\"delta\":{\"content\":%s},\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", opening, text)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `%s"object":"chat.completion","choices":[{"index":0,"message":{"role":"assistant","content":%s},"finish_reason":"stop"}],`+
		`"usage":{"prompt_tokens":450,"completion_tokens":50,"total_tokens":500}}`, opening, text)
}

// bare gets the same pool of connections as guardrail. With the default of two it would spend its time dialling.
func bare(upstream string) error {
	target, err := url.Parse(upstream)
	if err != nil {
		return err
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	reverse := httputil.NewSingleHostReverseProxy(target)
	reverse.Transport = proxy.NewTransport()
	fmt.Fprintf(os.Stderr, "listening on http://%s\n", listener.Addr())
	return http.Serve(listener, reverse)
}

// start runs a server in a process of its own and returns its URL.
func (r *rig) start(ctx context.Context, args ...string) (string, error) {
	return r.startProgram(ctx, r.self, args...)
}

func (r *rig) startProgram(ctx context.Context, program string, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Dir = r.dir
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", err
	}
	r.started = append(r.started, cmd)
	var said string
	for lines := bufio.NewScanner(stderr); lines.Scan(); said += lines.Text() + "\n" {
		if _, address, ok := strings.Cut(lines.Text(), "listening on "); ok {
			go func() { _, _ = io.Copy(io.Discard, stderr) }()
			return address, nil
		}
	}
	return "", fmt.Errorf("the server did not start: %s", said)
}

func (r *rig) serve(ctx context.Context, args ...string) (string, error) {
	return r.start(ctx, append(r.serveArgs(), args...)...)
}

func (r *rig) serveArgs() []string {
	return []string{"serve", "--listen", "127.0.0.1:0", "--upstream", r.upstream + "/v1"}
}

// send makes a GET request of an empty body, and a POST of any other.
func (r *rig) send(ctx context.Context, url, body string) (status int, answer string, err error) {
	method := http.MethodPost
	if body == "" {
		method = http.MethodGet
	}
	req, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return 0, "", err
	}
	res, err := r.client.Do(req)
	if err != nil {
		return 0, "", err
	}
	defer res.Body.Close()
	read, err := io.ReadAll(res.Body)
	return res.StatusCode, string(read), err
}

// together calls work on every connection until it returns false.
func together(work func() bool) {
	var all sync.WaitGroup
	for range *connections {
		all.Go(func() {
			for more := true; more; {
				more = work()
			}
		})
	}
	all.Wait()
}
