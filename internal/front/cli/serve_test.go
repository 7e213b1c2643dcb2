//go:build unix

package cli_test

import (
	"bufio"
	"cmp"
	"context"
	"io"
	"net/http"
	"net/http/httptest"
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

func TestServeGuardsReloadsOnHangUpAndStopsCleanly(t *testing.T) {
	var spans, audit servertest.Buffer
	collector := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { _, _ = io.Copy(&spans, r.Body) }))
	defer collector.Close()
	model := httptest.NewServer(http.HandlerFunc(servertest.Parrot))
	defer model.Close()
	policy := filepath.Join(t.TempDir(), "policy.toml")
	if err := os.WriteFile(policy, []byte("[[output]]\nguard = 'pii'\naction = 'redact'\n"), 0o600); err != nil {
		t.Fatal(err)
	}

	ctx, cancel := context.WithTimeout(t.Context(), 5*time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, "guardrail", "serve", "-c", policy, "--listen", "127.0.0.1:0", "--upstream", model.URL+"/v1/")
	cmd.Env = append(os.Environ(), "GUARDRAIL_CACHE="+cmp.Or(testenv.CacheDir(), "off"), "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL)
	cmd.Stdout = &audit
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	lines := bufio.NewScanner(stderr)
	await := func(words string) (rest string) {
		for lines.Scan() {
			if _, rest, ok := strings.Cut(lines.Text(), words); ok {
				return rest
			}
			t.Log(lines.Text())
		}
		t.Fatalf("the server never said %q", words)
		return ""
	}

	res, err := http.Post(await("listening on ")+"/v1/chat/completions", "", strings.NewReader(`{"messages":[{"role":"user","content":"ann@example.com"}]}`))
	if err != nil {
		t.Fatal(err)
	}
	defer res.Body.Close()
	if body, _ := io.ReadAll(res.Body); !strings.Contains(string(body), "[EMAIL]") {
		t.Errorf("got %s", body)
	}
	_ = cmd.Process.Signal(syscall.SIGHUP)
	await("reloaded")
	_ = cmd.Process.Signal(syscall.SIGTERM)
	await("stopping")
	if err := cmd.Wait(); err != nil {
		t.Error(err)
	}
	if !strings.Contains(audit.String(), `"event":"redact"`) || !strings.Contains(spans.String(), "guardrail output pii") {
		t.Errorf("the audit log is %s, and the spans are %q", &audit, spans.String())
	}
}
