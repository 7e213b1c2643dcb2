package main

import (
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
)

//go:embed runners/*.py runners/*.cjs
var scripts embed.FS

// quiet turns off each peer's telemetry and downloads. The runners also end at any attempt to connect.
var quiet = []string{
	"DO_NOT_TRACK=1",
	"NEMO_GUARDRAILS_NO_USAGE_STATS=1",
	"OPENAI_AGENTS_DISABLE_TRACING=1",
	"OTEL_SDK_DISABLED=true",
	"HF_HUB_OFFLINE=1",
	"LITELLM_LOCAL_MODEL_COST_MAP=True",
	"LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS=True",
	"LITELLM_LOCAL_AUTOROUTER_PRESETS=True",
	"LITELLM_LOCAL_BLOG_POSTS=True",
	"LITELLM_LOCAL_POLICY_TEMPLATES=True",
	"LITELLM_TELEMETRY=False",
}

// A bench is the setting of one run.
type bench struct {
	options
	progress io.Writer
	// scratch holds the scripts and is the peers' home folder, so that no setting of the user's reaches them.
	scratch string
	// pin goes before each runner's command. It is empty where there is no taskset.
	pin []string
}

func newBench(o options, progress io.Writer) (b *bench, err error) {
	b = &bench{options: o, progress: progress}
	if taskset, err := exec.LookPath("taskset"); err == nil {
		b.pin = []string{taskset, "-c", strconv.Itoa(o.core)}
		if _, err := output(context.Background(), append(b.pin, "true")...); err != nil {
			return nil, fmt.Errorf("cannot pin to core %d; choose another with --core: %w", o.core, err)
		}
	}
	if b.scratch, err = os.MkdirTemp("", "guardrail-peers"); err != nil {
		return nil, err
	}
	return b, os.CopyFS(b.scratch, scripts)
}

// start prepares a row's program and starts it on the one core.
func (b *bench) start(ctx context.Context, t *trial) (runner, error) {
	args, env, err := b.prepare(ctx, t)
	if err != nil {
		return nil, err
	}
	args = append(append([]string{}, b.pin...), args...)
	cmd := exec.CommandContext(ctx, args[0], args[1:]...)
	cmd.Env = append(append(os.Environ(), "GOMAXPROCS=1"), env...)
	p, err := startProcess(cmd)
	switch {
	case err != nil:
		return nil, err
	case t.kind == command:
		return &client{process: p}, nil
	}
	return p, nil
}

func (b *bench) prepare(ctx context.Context, t *trial) (args, env []string, err error) {
	switch t.kind {
	case floor, library:
		self, err := os.Executable()
		return []string{self}, []string{workerVariable + "=" + t.name, modulesVariable + "=" + filepath.Join(b.cache, "modules")}, err
	case command:
		binary, err := b.build(ctx)
		if err != nil {
			return nil, nil, err
		}
		policy := filepath.Join(b.scratch, "guardrail.toml")
		return []string{binary, "check", "-c", policy, "--requests", "-"}, nil, os.WriteFile(policy, []byte(t.task.policy), 0o600)
	}

	dir := filepath.Join(b.cache, t.name)
	python := filepath.Join(dir, "bin", "python")
	args = []string{python, "-I", filepath.Join(b.scratch, "runners", "run.py"), t.name}
	steps := pipSteps(dir, t.release)
	if t.kind == npm {
		args = []string{"node", filepath.Join(b.scratch, "runners", "run.cjs")}
		steps = [][]string{{"npm", "install", "--prefix", dir, "--save-exact", "--ignore-scripts", "--no-audit", "--no-fund", t.release}}
	}
	if err := b.install(ctx, dir, t.release, steps); err != nil {
		return nil, nil, fmt.Errorf("would not install: %w", err)
	}
	version, err := output(ctx, args[0], "--version")
	if err != nil {
		return nil, nil, fmt.Errorf("%w; delete %s to install it afresh", err, dir)
	}
	t.runtime = strings.Replace(version, "v", "Node ", 1)
	config, err := json.Marshal(rules)
	env = []string{"HOME=" + b.scratch, "TMPDIR=" + b.scratch, "NODE_PATH=" + filepath.Join(dir, "node_modules")}
	return append(args, string(config)), append(env, quiet...), err
}

func (b *bench) build(ctx context.Context) (binary string, _ error) {
	binary = filepath.Join(b.scratch, "guardrail.exe")
	if _, err := output(ctx, "go", "build", "-o", binary, "github.com/guardrail/guardrail/cmd/guardrail"); err != nil {
		return "", fmt.Errorf("would not build; run this from a clone: %w", err)
	}
	return binary, nil
}

func pipSteps(dir, release string) [][]string {
	python := filepath.Join(dir, "bin", "python")
	return [][]string{{"python3", "-m", "venv", dir}, {python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", release}}
}

// install writes its stamp last, so an install that was cut short, or is of another version, is done again.
func (b *bench) install(ctx context.Context, dir, release string, steps [][]string) error {
	stamp := filepath.Join(dir, "installed")
	if installed, _ := os.ReadFile(stamp); string(installed) == release {
		return nil
	}
	fmt.Fprintf(b.progress, "installing %s in %s\n", release, dir)
	for _, step := range steps {
		if _, err := output(ctx, step...); err != nil {
			return err
		}
	}
	return os.WriteFile(stamp, []byte(release), 0o600)
}

func output(ctx context.Context, args ...string) (string, error) {
	data, err := exec.CommandContext(ctx, args[0], args[1:]...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", filepath.Base(args[0]), err, lastLines(string(data)))
	}
	return strings.TrimSpace(string(data)), nil
}
