// Package optin holds the parts that an application links by importing them, so that package host stays light.
// They are set from init functions and only read afterwards.
package optin

import (
	"context"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/sandbox"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// Runner is a loaded guard. Run is safe for concurrent use, and leaves the verdict in the call.
type Runner interface {
	Run(c *guest.Call) error
	Close()
}

// Extism loads a plug-in; configure is the call that starts it. Package host/extism sets this.
var Extism func(configure *guest.Call, wasm []byte, limits sandbox.Limits, cacheDir string) (Runner, error)

// Interpreters holds the module of each language of scripts. Packages host/starlark and host/javascript add to this.
var Interpreters = map[string][]byte{}

// Redis opens a shared store, whether or not the server is up. Package host/redis sets this.
// Unless acceptLoss is set, the store refuses a server that could lose or evict its keys.
var Redis func(url, prefix string, acceptLoss bool) (state.Store, error)

// SQLite returns a store that calls locate, and opens that file, when it is first used. Package host/sqlite sets this.
var SQLite func(locate func() (string, error), prefix string) state.Store

// Models loads a model to run in process, and downloads it if need be. Package host/models sets this.
var Models func(ctx context.Context, config model.Config) (model.Local, error)

// Hint spells out the line that links a package of host/.
func Hint(name string) string {
	return `add the line: import _ "github.com/guardrail/guardrail/host/` + name + `"`
}
