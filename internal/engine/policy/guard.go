package policy

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/table"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// What a policy can do with a guard's truthy result.
const (
	Block    = "block"
	Redact   = "redact"
	Ask      = "ask"
	Log      = "log"
	Withhold = "withhold"
)

// Capabilities as a policy names them. A model's name follows GrantModel.
const (
	GrantCounter = "counter"
	GrantModel   = "model:"
)

const (
	defaultMemory = 256 << 20
	// By default the host may hold this much more for each byte of the request, so that any can be full of findings.
	memoryPerByte = 16
	// The default time grows with the request. Package regexp in a Go guest needs about 1.3 s for each MiB.
	baseTimeout   = 2 * time.Second
	timeoutPerMiB = 3 * time.Second
)

// Guard is one entry under a stage.
type Guard struct {
	Stage abi.Stage
	// File and Position, which counts from one, say where the entry is.
	File     string
	Position int
	// ID says what the entry applies to, and ends in a space and its number among the entries that are alike in that.
	ID string
	// Tenant is empty for an entry of the baseline.
	Tenant string

	Guard, Name, Action, Reply, Engine string
	Mask                               mask.Rule
	// Known lists the authors whose own values are no finding.
	Known []transcript.Author
	// Config is a JSON object.
	Config                      []byte
	Tools, Grant                []string
	tools                       glob.List
	When                        map[string]any
	Scope                       view.Scope
	Timeout                     time.Duration
	Memory                      uint64
	hasMemory                   bool
	FailOpen, Reuse, Background bool

	// Builtin is set for a built-in, and Wasm, read from Path, for a module. Script is set for a script,
	// which has a Path too, and for a rule. A Go function has none of them.
	Builtin *guards.Manifest
	Script  *Script
	Wasm    []byte
	Path    string
}

// Errorf returns an error that begins with the guard's place in the policy.
func (g *Guard) Errorf(format string, args ...any) error {
	place := fmt.Sprintf("%s: %s[%d]", g.File, g.Stage, g.Position)
	if g.Guard != "" {
		place += " (" + g.Guard + ")"
	}
	return fmt.Errorf("%s: %w", place, fmt.Errorf(format, args...))
}

// TimeFor returns the time that the guard has for a request of the given size.
func (g *Guard) TimeFor(requestBytes int) time.Duration {
	return cmp.Or(g.Timeout, baseTimeout+(timeoutPerMiB*time.Duration(requestBytes))>>20)
}

// MemoryPerByte returns how much the host may hold for the guard beyond its Memory, for each byte of a request.
func (g *Guard) MemoryPerByte() int {
	if g.hasMemory {
		return 0
	}
	return memoryPerByte
}

func (l *loader) readGuard(g *Guard, t *table.Table) error {
	g.Guard = t.String("guard")
	g.Name = t.String("name")
	g.Action = t.Choice("action", Block, Redact, Withhold, Ask, Log)
	g.Reply = t.String("reply")
	g.Tools = t.Strings("tools")
	g.When = t.Table("when")
	g.Scope = view.Scope(slices.Index(view.ScopeNames, t.Choice("scope", view.ScopeNames...)))
	g.Timeout = t.Duration("timeout")
	g.Memory = cmp.Or(t.Size("memory"), defaultMemory)
	g.hasMemory = t.Has("memory")
	g.FailOpen = t.Choice("on_error", "block", "pass") == "pass"
	g.Reuse = t.Bool("reuse")
	g.Background = t.Bool("background")
	g.Grant = t.Strings("grant")
	if g.Engine = t.String("engine"); t.Has("engine") {
		g.Engine = t.Spelt("engine", g.Engine, []string{"extism"})
	}
	digest, config := t.String("sha256"), t.Table("config")
	g.readMasking(t)
	l.checkTenantKeys(g, t)
	l.checkKeys(g, t)
	if err := t.Done("key"); err != nil {
		return err
	}

	if err := l.find(g); err != nil {
		return err
	}
	if g.Path == "" && (t.Has("sha256") || t.Has("engine")) {
		return errors.New(`"sha256" and "engine" apply only to a guard in a file`)
	}
	if t.Has("sha256") {
		sum := sha256.Sum256(g.Wasm)
		if got := hex.EncodeToString(sum[:]); !strings.EqualFold(got, strings.TrimSpace(digest)) {
			return fmt.Errorf("%s has the sha256 digest %s, but the policy pins %q", g.Path, got, digest)
		}
	}
	if g.Builtin != nil {
		g.Reuse = g.Reuse || !t.Has("reuse") && g.Tenant == ""
		if err := l.checkBuiltin(g, config); err != nil {
			return err
		}
	}
	var err error
	if g.Config = []byte("{}"); config != nil {
		if g.Config, err = json.Marshal(config); err != nil {
			return fmt.Errorf("config: %w", err)
		}
	}
	if g.Script != nil {
		return l.finishScript(g, config)
	}
	return nil
}

// checkKeys refuses keys that could not do what they say, since a rule that silently does nothing is a hole.
func (l *loader) checkKeys(g *Guard, t *table.Table) {
	switch {
	case g.Guard == "":
		t.Fail(`needs "guard": a built-in's name, or a path ending in .wasm, .star or .js`)
	case t.Has("tools") && g.Stage != abi.ToolCall && g.Stage != abi.ToolResult:
		t.Fail(`"tools" applies only at the tool_call and tool_result stages`)
	case t.Has("scope") && g.Stage != abi.Input && g.Stage != abi.Trajectory:
		t.Fail(`"scope" applies only at the input and trajectory stages`)
	case g.Background && g.Action != Block && g.Action != Log:
		t.Fail(`a background guard runs after the request has gone on, so it cannot %s`, g.Action)
	}
	var err error
	if g.tools, err = glob.Names("tools", g.Tools); err != nil {
		t.Fail("%w", err)
	}
	for _, pointer := range slices.Sorted(maps.Keys(g.When)) {
		if err := checkCondition(pointer, g.When[pointer]); err != nil {
			t.Fail(`"when": %w`, err)
		}
	}
	grants := []string{GrantCounter}
	l.assumeGranted(g.Grant...)
	for _, name := range slices.Sorted(maps.Keys(l.Models)) {
		grants = append(grants, GrantModel+name)
	}
	for _, grant := range g.Grant {
		t.Among("grant", grant, grants)
	}
}

// find settles what kind of guard the entry names.
func (l *loader) find(g *Guard) (err error) {
	name := g.Guard
	switch extension := path.Ext(name); {
	case slices.Contains(l.functions, name):
	case strings.EqualFold(extension, ".wasm"):
		g.Path = l.resolve(g.File, name)
		g.Wasm, err = l.read(g.Path, maxModuleBytes)
		name = strings.TrimSuffix(filepath.Base(name), extension)
	case languageOf(name) != "":
		g.Path, g.Script = l.resolve(g.File, name), &Script{Language: languageOf(name)}
		g.Wasm, err = l.read(g.Path, maxScriptBytes)
		name = strings.TrimSuffix(filepath.Base(name), extension)
	case strings.EqualFold(name, guards.Rule.Name):
		g.Script = &Script{Language: Starlark}
		g.Guard, name = guards.Rule.Name, guards.Rule.Name
	case strings.ContainsAny(name, `./\`):
		return errors.New("a guard's path must end in .wasm, .star or .js")
	default:
		if g.Builtin = guards.Find(strings.ToLower(name)); g.Builtin == nil {
			return suggest.Unknown("guard", name, slices.Concat(guards.Names(), []string{guards.Rule.Name}, l.functions))
		}
		g.Guard, name = g.Builtin.Name, g.Builtin.Name
	}
	g.Name = cmp.Or(g.Name, name)
	return err
}

// identify names each guard by what it applies to, so that adding or moving another leaves its counters alone.
func identify(all []*Guard) {
	seen := map[string]int{}
	for _, g := range all {
		id := fmt.Sprintf("%s %q %q %v", g.Stage, g.Name, g.Tools, g.When)
		seen[id]++
		g.ID = fmt.Sprintf("%s %d", id, seen[id])
	}
}
