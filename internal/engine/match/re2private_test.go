package match

import (
	"runtime/debug"
	"testing"
)

// After an upgrade, read go-re2's insides again before changing testedRE2.
func TestThisBuildHasTheRE2WhoseInsidesWereTested(t *testing.T) {
	if !reachRE2() {
		t.Errorf("the build does not have %s %s", re2Module, testedRE2)
	}
}

func TestAnyOtherRE2IsUsedThroughItsPublicAPI(t *testing.T) {
	for name, build := range map[string]*debug.BuildInfo{
		"unknown":  nil,
		"newer":    {Deps: []*debug.Module{{Path: re2Module, Version: "v1.14.0"}}},
		"replaced": {Deps: []*debug.Module{{Path: re2Module, Version: testedRE2, Replace: &debug.Module{Path: "../fork"}}}},
	} {
		if hasTestedRE2(build, re2Module+"@v1.14.0/re2.go") {
			t.Errorf("%s: its insides would be written to", name)
		}
	}
}
