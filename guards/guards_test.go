package guards_test

import (
	"crypto/sha256"
	"testing"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/guards/internal/build"
)

func TestCommittedModulesAreBuiltFromTodaysSource(t *testing.T) {
	modules, err := build.Modules()
	if err != nil || len(modules) == 0 {
		t.Fatalf("modules = %v, %v", modules, err)
	}
	for _, module := range modules {
		if fresh, err := build.Fresh(module); err != nil || !fresh {
			t.Errorf("the module %s is older than its source (%v); run go generate ./guards", module, err)
		}
	}
}

func TestEveryManifestNamesAModuleAndDocumentsItsKeys(t *testing.T) {
	for _, name := range guards.Names() {
		m := guards.Find(name)
		if m.Digest() == [sha256.Size]byte{} || m.Summary == "" {
			t.Errorf("%s: summary %q, module %q", name, m.Summary, m.Module)
		}
		for _, key := range m.Keys {
			if key.Doc == "" || key.Type == "" {
				t.Errorf("%s: key %q lacks a type or a doc", name, key.Name)
			}
		}
	}
}
