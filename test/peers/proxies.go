package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"time"
)

const liteLLMRelease = "litellm[proxy]==1.108.22"

// A proxy is a row of the agent run: a server that stands before the model.
type proxy struct {
	name string
	// prepare is nil for the model itself.
	prepare func(b *bench, ctx context.Context, at place) (args []string, err error)
	isPeer  bool
	// masks lists the probes that must get neither to the model nor back from it.
	masks []string

	url string
	pid int
}

// A place is where a proxy keeps its files, listens and finds the model.
type place struct{ dir, port, model string }

func proxies() []*proxy {
	return []*proxy{
		{name: "direct"},
		{name: "ours-regex", prepare: ours(maskingPolicy()), masks: patterns.probes},
		{name: "ours-default", prepare: ours(""), masks: []string{secretProbe}},
		{name: "litellm", prepare: liteLLM(contentFilter()), isPeer: true, masks: patterns.probes},
		{name: "litellm-bare", prepare: liteLLM(nil), isPeer: true},
	}
}

// maskingPolicy ignores case, as LiteLLM's filter always does.
func maskingPolicy() (policy string) {
	var deny []string
	for _, pattern := range rules.Patterns {
		deny = append(deny, "(?i)"+pattern)
	}
	for _, stage := range []string{"[[input]]\nscope = 'all'", "[[tool_call]]", "[[output]]"} {
		policy += stage + "\nguard = 'regex'\naction = 'redact'\nconfig.deny = " + array(deny)
	}
	return policy
}

// ours takes an empty policy for the default one.
func ours(policy string) func(*bench, context.Context, place) ([]string, error) {
	return func(b *bench, ctx context.Context, at place) ([]string, error) {
		binary, err := b.build(ctx)
		if err == nil && policy != "" {
			err = os.WriteFile(filepath.Join(at.dir, "guardrail.toml"), []byte(policy), 0o600)
		}
		return []string{binary, "serve", "--listen", "127.0.0.1:" + at.port, "--upstream", at.model + "/v1"}, err
	}
}

type object = map[string]any

// contentFilter gives digits and word boundaries RE2's meaning, which is also the faster one.
func contentFilter() []object {
	var masked []object
	for i, pattern := range rules.Patterns {
		masked = append(masked, object{"pattern_type": "regex", "name": fmt.Sprint("p", i), "pattern": "(?a)" + pattern, "action": "MASK"})
	}
	return []object{{"guardrail_name": "filter", "litellm_params": object{
		"guardrail": "litellm_content_filter", "mode": []string{"pre_call", "post_call"}, "default_on": true, "patterns": masked,
	}}}
}

func liteLLM(guardrails []object) func(*bench, context.Context, place) ([]string, error) {
	return func(b *bench, ctx context.Context, at place) ([]string, error) {
		dir := filepath.Join(b.cache, "litellm")
		if err := b.install(ctx, dir, liteLLMRelease, pipSteps(dir, liteLLMRelease)); err != nil {
			return nil, fmt.Errorf("would not install: %w", err)
		}
		// JSON is YAML.
		config, _ := json.Marshal(object{
			"general_settings": object{"master_key": callerKey, "disable_spend_logs": true},
			"model_list":       []object{{"model_name": "m", "litellm_params": object{"model": "openai/m", "api_base": at.model + "/v1", "api_key": "none"}}},
			"guardrails":       append([]object{}, guardrails...),
		})
		file := filepath.Join(at.dir, "litellm.yaml")
		args := []string{filepath.Join(dir, "bin", "litellm"), "--config", file, "--host", "127.0.0.1", "--port", at.port, "--num_workers", "1"}
		return args, os.WriteFile(file, config, 0o600)
	}
}

// start runs the proxy on the one core until ctx ends. exited is closed when it has gone.
func (p *proxy) start(ctx context.Context, b *bench, model string) (exited <-chan struct{}, err error) {
	at := place{dir: filepath.Join(b.scratch, p.name), model: model}
	if at.port, err = freePort(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(at.dir, 0o700); err != nil {
		return nil, err
	}
	args, err := p.prepare(b, ctx, at)
	if err != nil {
		return nil, err
	}
	args = slices.Concat(b.pin, args)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	// Whatever it would fetch from elsewhere comes to the model's server, which then fails the run.
	cmd.Env = append([]string{
		"HOME=" + at.dir, "GOMAXPROCS=1", "GUARDRAIL_CACHE=" + filepath.Join(b.cache, "modules"),
		"LITELLM_MODE=PRODUCTION", "LITELLM_LOG=ERROR", "HTTP_PROXY=" + model, "HTTPS_PROXY=" + model, "NO_PROXY=127.0.0.1",
	}, quiet...)
	var said bytes.Buffer
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = at.dir, &said, time.Second
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	p.url, p.pid = "http://127.0.0.1:"+at.port, cmd.Process.Pid
	gone := make(chan struct{})
	go func() {
		_ = cmd.Wait()
		close(gone)
	}()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		if res, err := http.Get(p.url + "/v1/models"); err == nil {
			return gone, res.Body.Close()
		}
		select {
		case <-gone:
			return gone, fmt.Errorf("would not run: %s", lastLines(said.String()))
		case <-time.After(100 * time.Millisecond):
		}
	}
	return gone, errors.New("it never answered")
}

func freePort() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port), listener.Close()
}
