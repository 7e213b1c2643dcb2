// Package extism lets a policy run Extism plug-ins as guards, with engine = "extism".
// Importing it is all that an application does:
//
//	import _ "github.com/guardrail/guardrail/host/extism"
//
// It is apart from package host because Extism's SDK adds about 10 MB to a program.
package extism

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	sdk "github.com/extism/go-sdk"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
	"github.com/tetratelabs/wazero/imports/wasi_snapshot_preview1"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

func init() { optin.Extism = load }

const (
	envModule = "extism:host/env"
	// kernelMemory is the least that Extism's own module, which holds a plug-in's input and output, starts with.
	kernelMemory = 1 << 20
)

// A plugin gives each call a new instance, since Extism's keep variables and the last caller's bytes.
type plugin struct {
	compiled  *sdk.CompiledPlugin
	free      func()
	slots     *sandbox.Slots
	limits    sandbox.Limits
	footprint int
}

func load(configure *guest.Call, wasm []byte, limits sandbox.Limits, cacheDir string) (optin.Runner, error) {
	switch {
	case limits.Reuse:
		return nil, errors.New(`an Extism plug-in cannot have "reuse", since its instance would hold the last caller's request`)
	case limits.Memory < kernelMemory:
		return nil, errors.New(`an Extism plug-in needs a "memory" of at least 1MiB`)
	}
	config, err := stringsOf(configure.Env.Config)
	if err != nil {
		return nil, err
	}
	p := &plugin{slots: limits.Slots(), limits: limits}
	var imports [][2]string
	p.free, err = sandbox.Build(configure.Context, "extism", sandbox.SourceOf(wasm), cacheDir,
		func(ctx context.Context, metered meter.Module, runtime wazero.RuntimeConfig) (api.Closer, error) {
			imports, p.footprint = metered.Imports, metered.Footprint
			return p.compile(ctx, sdk.Manifest{Wasm: []sdk.Wasm{sdk.WasmData{Data: metered.Binary}}, Config: config}, runtime)
		})
	if err != nil {
		return nil, err
	}
	if err := p.verify(configure, imports); err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// stringsOf makes Extism's config of ours: strings as they are, other values as JSON.
func stringsOf(config []byte) (map[string]string, error) {
	var values map[string]json.RawMessage
	err := json.Unmarshal(config, &values)
	all := map[string]string{}
	for key, value := range values {
		var text string
		if json.Unmarshal(value, &text) != nil {
			text = string(value)
		}
		all[key] = text
	}
	return all, err
}

func (p *plugin) compile(ctx context.Context, manifest sdk.Manifest, runtime wazero.RuntimeConfig) (api.Closer, error) {
	// The watcher does this import's work, because it has the cell.
	tick := sdk.NewHostFunctionWithStack(meter.ImportName, func(context.Context, *sdk.CurrentPlugin, []uint64) {},
		[]sdk.ValueType{sdk.ValueTypeI32}, nil)
	tick.SetNamespace(meter.ImportModule)
	ctx = experimental.WithFunctionListenerFactory(ctx, experimental.FunctionListenerFactoryFunc(watcherFor))
	compiled, err := sdk.NewCompiledPlugin(ctx, manifest, sdk.PluginConfig{RuntimeConfig: runtime, EnableWasi: true}, []sdk.HostFunction{tick})
	if err != nil {
		return nil, err
	}
	p.compiled = compiled
	return compiled, nil
}

func (p *plugin) verify(configure *guest.Call, imports [][2]string) error {
	// Extism names its instances, so without this list one could import another caller's.
	for _, imported := range imports {
		if module := imported[0]; module != envModule && module != wasi_snapshot_preview1.ModuleName {
			return fmt.Errorf("imports %.80s.%.80s, which the host does not provide to an Extism plug-in", module, imported[1])
		}
	}
	return p.withInstance(configure, func(_ context.Context, _ *running, instance *sdk.Plugin) error {
		if !instance.FunctionExists("check") {
			return errors.New(`does not export the function "check"`)
		}
		return nil
	})
}

func (p *plugin) withInstance(setup *guest.Call, use func(context.Context, *running, *sdk.Plugin) error) error {
	g := &running{Cell: sandbox.NewCell(setup, p.limits)}
	g.Memory.Extra += kernelMemory
	defer g.Free()
	ctx := context.WithValue(context.Background(), guestKey{}, g)
	var instance *sdk.Plugin
	setup.Start()
	err := g.Instantiate(ctx, p.footprint, func(ctx context.Context, config wazero.ModuleConfig) (err error) {
		// Extism's wrapper around the tick import demands a plug-in, and during a start function there is none yet.
		ctx = context.WithValue(ctx, sdk.PluginCtxKey("plugin"), &sdk.Plugin{})
		instance, err = p.compiled.Instance(ctx, sdk.PluginInstanceConfig{ModuleConfig: sealedConfig{config}})
		return err
	})
	if instance != nil {
		defer instance.Close(ctx) //nolint:errcheck // It has no files to fail on.
	}
	if err != nil {
		return err
	}
	return use(ctx, g, instance)
}

// sealedConfig keeps a plug-in's output in its log even if EXTISM_ENABLE_WASI_OUTPUT is set.
// Extism calls these methods, and then WithName, which gives wazero its own type back.
type sealedConfig struct{ wazero.ModuleConfig }

func (c sealedConfig) WithStartFunctions(...string) wazero.ModuleConfig { return c }
func (c sealedConfig) WithStdout(io.Writer) wazero.ModuleConfig         { return c }
func (c sealedConfig) WithStderr(io.Writer) wazero.ModuleConfig         { return c }

// Run implements optin.Runner.
func (p *plugin) Run(c *guest.Call) error { return p.slots.Run(c, p.run) }

func (p *plugin) run(c *guest.Call) error {
	input, err := c.Request.Expanded(c.Env.Scope)
	if err != nil {
		return err
	}
	// Start-up is part of every call here, so the guard's timeout covers it.
	return p.withInstance(c, func(ctx context.Context, g *running, instance *sdk.Plugin) error {
		instance.SetLogger(func(_ sdk.LogLevel, message string) { c.LogLine([]byte(message)) })
		status, answer, err := instance.CallWithContext(ctx, "check", input)
		if said := instance.GetError(); said != "" && g.Outcome(nil) == nil {
			// A plug-in's errors often quote its input.
			c.LogLine([]byte(said))
			return errors.New("reported an error, which is in its log")
		}
		// Input that did not fit is silently made empty, but the cell has seen the refusal.
		if err := g.Outcome(err); err != nil {
			return err
		}
		if status != 0 {
			return fmt.Errorf("returned the status %d", int32(status))
		}
		if err := c.Hold(guest.JSONWeight(answer)); err != nil {
			return err
		}
		return record(c, answer)
	})
}

// Close implements optin.Runner.
func (p *plugin) Close() { p.free() }
