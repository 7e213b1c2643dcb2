package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// Module is a metered and compiled guard, from which any number of pools can be made.
type Module struct {
	// Each module has a runtime of its own, so there is no other guest for it to import.
	runtime   wazero.Runtime
	compiled  wazero.CompiledModule
	globals   []string
	stateful  bool
	footprint int
	free      func()
	spares    spares
}

// Compile meters and compiles a guard, and checks it against the ABI. An empty cacheDir turns the cache off.
func Compile(ctx context.Context, source Source, cacheDir string) (_ *Module, err error) {
	m := &Module{}
	m.free, err = Build(ctx, "guardrail", source, cacheDir, func(ctx context.Context, metered meter.Module, config wazero.RuntimeConfig) (api.Closer, error) {
		m.runtime, m.globals, m.stateful = wazero.NewRuntimeWithConfig(ctx, config), metered.Globals, metered.Stateful
		m.footprint = metered.Footprint
		var err error
		m.compiled, err = m.runtime.CompileModule(ctx, metered.Binary)
		return m.runtime, err
	})
	if err != nil {
		return nil, err
	}
	if err := m.link(ctx); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Close frees the module's code. Its pools must be closed first.
func (m *Module) Close() { m.free() }

// Imports reports whether the module imports anything from the named import module.
func (m *Module) Imports(module string) bool {
	return slices.ContainsFunc(m.compiled.ImportedFunctions(), func(f api.FunctionDefinition) bool {
		name, _, _ := f.Import()
		return name == module
	})
}

func (m *Module) exports(name string) bool { return m.compiled.ExportedFunctions()[name] != nil }

// link checks the module's imports and exports, and instantiates the host functions that it uses.
func (m *Module) link(ctx context.Context) error {
	builders := map[string]wazero.HostModuleBuilder{}
	for _, imported := range m.compiled.ImportedFunctions() {
		module, name, _ := imported.Import()
		f, ok := hostFunctions(module)[name]
		if !ok {
			return unknownImport(module, name)
		}
		if got, want := signature(imported.ParamTypes(), imported.ResultTypes()), signature(f.params, f.results); got != want {
			return fmt.Errorf("imports %s.%s as %s, but its signature is %s; see abi/SPEC.md", module, name, got, want)
		}
		if builders[module] == nil {
			builders[module] = m.runtime.NewHostModuleBuilder(module)
		}
		builders[module].NewFunctionBuilder().WithGoModuleFunction(f, f.params, f.results).Export(name)
	}
	if err := m.checkExports(); err != nil {
		return err
	}
	for _, builder := range builders {
		if _, err := builder.Instantiate(ctx); err != nil {
			return err
		}
	}
	return nil
}

// unknownImport returns the error for an import that a guard cannot have.
func unknownImport(module, name string) error {
	hint := "see abi/SPEC.md"
	switch {
	case strings.HasPrefix(module, "extism:"):
		hint = `for an Extism plug-in, set engine = "extism"`
	case module == "gojs":
		hint = "build it with GOOS=wasip1"
	case strings.HasPrefix(module, "guardrail_v") && module != abi.Module:
		hint = "this host speaks " + abi.Module
	}
	return fmt.Errorf("imports %.80s.%.80s, which the host does not provide; %s", module, name, hint)
}

func (m *Module) checkExports() error {
	if !m.exports("check") {
		return errors.New(`does not export the function "check"; see abi/SPEC.md`)
	}
	for _, want := range [][2]string{{"check", "() -> i32"}, {"configure", "() -> i32"}, {"_initialize", "()"}} {
		if f := m.compiled.ExportedFunctions()[want[0]]; f != nil {
			if got := signature(f.ParamTypes(), f.ResultTypes()); got != want[1] {
				return fmt.Errorf("exports %s as %s, but its signature must be %s; see abi/SPEC.md", want[0], got, want[1])
			}
		}
	}
	if m.compiled.ExportedMemories()["memory"] == nil {
		return errors.New(`does not export its memory as "memory"; see abi/SPEC.md`)
	}
	return nil
}

func signature(params, results []api.ValueType) string {
	names := func(types []api.ValueType) string {
		var all []string
		for _, t := range types {
			all = append(all, api.ValueTypeName(t))
		}
		return strings.Join(all, ", ")
	}
	if len(results) == 0 {
		return "(" + names(params) + ")"
	}
	return "(" + names(params) + ") -> " + names(results)
}
