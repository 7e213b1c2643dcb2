//go:build unix

package cli_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// A piped is guardrail serve with a pipe for each of its logs.
type piped struct {
	t              *testing.T
	cmd            *exec.Cmd
	url            string
	stdout, stderr io.ReadCloser
}

func servePiped(t *testing.T) *piped {
	policy := filepath.Join(t.TempDir(), "policy.toml")
	if err := os.WriteFile(policy, []byte("[[output]]\nguard = 'length'\nconfig.max_chars = 1\n[server]\nmax_concurrent = 8\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	t.Cleanup(cancel)
	p := &piped{t: t, cmd: exec.CommandContext(ctx, "guardrail", "serve", "-c", policy, "--listen", "127.0.0.1:0")}
	p.cmd.Env = append(os.Environ(), "GUARDRAIL_CACHE="+cmp.Or(testenv.CacheDir(), "off"))
	p.stdout, _ = p.cmd.StdoutPipe()
	p.stderr, _ = p.cmd.StderrPipe()
	if err := p.cmd.Start(); err != nil {
		t.Fatal(err)
	}
	line, _ := bufio.NewReader(p.stderr).ReadString('\n')
	_, url, ok := strings.Cut(strings.TrimSpace(line), "listening on ")
	if !ok {
		t.Fatalf("the server said %q", line)
	}
	p.url = url
	return p
}

func (p *piped) do(method, path, body string) servertest.Response {
	req, _ := http.NewRequestWithContext(p.t.Context(), method, p.url+path, strings.NewReader(body))
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		p.t.Fatal(err)
	}
	defer res.Body.Close()
	answer, _ := io.ReadAll(res.Body)
	return servertest.Response{Status: res.StatusCode, Body: string(answer)}
}

// block has so many requests blocked. Each makes an audit line of a KiB.
func (p *piped) block(requests int) {
	body := `{"stage":"output","output":"long","context":{"run_id":"` + strings.Repeat("r", 1000) + `"}}`
	for range requests {
		p.do(http.MethodPost, "/v1/check", body).Want(p.t, 200, `"verdict":"block"`)
	}
}

// stop returns the exit status and what was left on standard error.
func (p *piped) stop() (status int, said string) {
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	rest, _ := io.ReadAll(p.stderr)
	_ = p.cmd.Wait()
	return p.cmd.ProcessState.ExitCode(), string(rest)
}

func TestServeOutlivesTheAuditLogsReader(t *testing.T) {
	p := servePiped(t)
	_ = p.stdout.Close()
	p.block(3)
	p.do(http.MethodGet, "/readyz", "").Want(t, 200, `"audit":"diverted"`)
	if status, said := p.stop(); status != 0 || strings.Count(said, `"event":"block"`) != 3 {
		t.Errorf("status %d, and standard error has %s", status, said)
	}
}

func TestServeGoesOnWhileTheAuditLogsReaderStalls(t *testing.T) {
	p := servePiped(t)
	const requests = 1200
	p.block(requests)
	p.do(http.MethodGet, "/readyz", "").Want(t, 200, `"audit":"stalled"`)
	_ = p.cmd.Process.Signal(syscall.SIGTERM)
	diverted, _ := io.ReadAll(p.stderr)
	written, _ := io.ReadAll(p.stdout)
	if err := p.cmd.Wait(); err != nil {
		t.Error(err)
	}
	if got := strings.Count(string(written)+string(diverted), "\"}\n"); got != requests {
		t.Errorf("%d of %d lines were kept", got, requests)
	}
}

func TestServeSaysSoWhenItLosesAuditLines(t *testing.T) {
	p := servePiped(t)
	_, _ = p.stdout.Close(), p.stderr.Close()
	p.block(3)
	p.do(http.MethodGet, "/readyz", "").Want(t, 503, `"status":"audit_failed"`)
	p.do(http.MethodGet, "/metrics", "").Want(t, 200, "guardrail_audit_lost_total 3")
	if status, _ := p.stop(); status != 2 {
		t.Errorf("status %d", status)
	}
}
