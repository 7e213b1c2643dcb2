package chain

import (
	"fmt"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/script"
)

// startScript starts a script or a rule on its language's interpreter. That imports every capability,
// so the check that services makes on each use is the only one.
func (h *Policies) startScript(configure *guest.Call, g *guard, limits sandbox.Limits) (optin.Runner, error) {
	language := g.Script.Language
	wasm := optin.Interpreters[language]
	if wasm == nil {
		return nil, fmt.Errorf("this program does not link the %s interpreter; %s", language, optin.Hint(language))
	}
	lazy, _ := builtinModules.LoadOrStore(language, &lazyModule{})
	source := func() sandbox.Source { return sandbox.SourceOf(wasm) }
	interpreter, err := lazy.(*lazyModule).get(configure.Context, source, &h.options)
	if err != nil {
		return nil, err
	}
	return script.Start(configure, interpreter, g.Script, limits)
}
