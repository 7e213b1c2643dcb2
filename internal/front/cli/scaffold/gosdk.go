package scaffold

import (
	"fmt"
	"maps"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/guardrail/guardrail"
)

// addGoSDK adds a part of our own module under sdk, and a go.mod that puts it in the place of the whole.
// It needs only the standard library, so the build downloads nothing.
func (f files) addGoSDK() error {
	for _, root := range []string{"abi", "sdk/go"} {
		if err := f.add("sdk/"+root, guardrail.SDKs, root); err != nil {
			return err
		}
	}
	maps.DeleteFunc(f, func(name string, _ []byte) bool {
		return strings.HasPrefix(name, "sdk/") && strings.HasSuffix(name, "_test.go")
	})

	modText, err := guardrail.SDKs.ReadFile("go.mod")
	if err != nil {
		return err
	}
	ours, err := modfile.ParseLax("go.mod", modText, nil)
	if err != nil {
		return err
	}
	name, version := ours.Module.Mod.Path, ours.Go.Version
	f["sdk/go.mod"] = fmt.Appendf(nil, "module %s\n\ngo %s\n", name, version)
	f["go.mod"] = fmt.Appendf(nil, "module guard\n\ngo %s\n\nrequire %s v0.0.0\n\nreplace %[2]s => ./sdk\n", version, name)
	return nil
}
