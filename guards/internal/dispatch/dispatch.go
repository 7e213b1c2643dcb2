// Package dispatch lets several built-ins share a module, and so one compilation and one Go runtime's weight.
package dispatch

import (
	"errors"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Register makes each instance of the module the guard that the policy named.
func Register(setups map[string]guard.Setup) {
	guard.RegisterSetup(func(config guard.Value) (guard.Func, error) {
		name := guard.Request{}.At("/guard").String()
		if setups[name] == nil {
			return nil, errors.New("this module holds no guard named " + name + "; run go generate ./guards")
		}
		return setups[name](config)
	})
}
