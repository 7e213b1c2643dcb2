package scaffold

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"

	"github.com/guardrail/guardrail"
)

// testModules are those that package guardtest needs. A guard's own build needs none, so it downloads nothing.
var testModules = []string{
	"github.com/agnivade/levenshtein",
	"github.com/go-json-experiment/json",
	"github.com/wasilibs/go-re2",
	"golang.org/x/sys",
	"golang.org/x/text",
}

// addGoSDK adds a part of our own module under sdk, and a go.mod that puts it in the place of the whole.
func (f files) addGoSDK() error {
	for _, root := range []string{"abi", "internal", "sdk/go"} {
		if err := f.add("sdk/"+root, guardrail.SDKs, root); err != nil {
			return err
		}
	}
	maps.DeleteFunc(f, func(name string, _ []byte) bool {
		return strings.HasPrefix(name, "sdk/") && strings.HasSuffix(name, "_test.go")
	})

	modText, modErr := guardrail.SDKs.ReadFile("go.mod")
	sums, sumErr := guardrail.SDKs.ReadFile("go.sum")
	if err := cmp.Or(modErr, sumErr); err != nil {
		return err
	}
	ours, err := modfile.ParseLax("go.mod", modText, nil)
	if err != nil {
		return err
	}
	var direct, indirect string
	for _, r := range ours.Require {
		if slices.Contains(testModules, r.Mod.Path) {
			direct += fmt.Sprintf("\t%s %s\n", r.Mod.Path, r.Mod.Version)
			indirect += fmt.Sprintf("\t%s %s // indirect\n", r.Mod.Path, r.Mod.Version)
		}
	}
	name, version := ours.Module.Mod.Path, ours.Go.Version
	f["sdk/go.mod"] = fmt.Appendf(nil, "module %s\n\ngo %s\n\nrequire (\n%s)\n", name, version, direct)
	f["go.mod"] = fmt.Appendf(nil, "module guard\n\ngo %s\n\nrequire %s v0.0.0\n\n// Only go test needs these.\nrequire (\n%s)\n\nreplace %[2]s => ./sdk\n",
		version, name, indirect)
	for line := range strings.Lines(string(sums)) {
		if module, _, _ := strings.Cut(line, " "); slices.Contains(testModules, module) {
			f["go.sum"] = append(f["go.sum"], line...)
		}
	}
	return nil
}
