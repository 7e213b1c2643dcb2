// Package golist asks the go command what a build is made of.
package golist

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
)

// A Target is packages, as they are built for one platform.
type Target struct{ Packages, OS, Arch string }

// A Package is one that a build has.
type Package struct {
	Dir                 string
	GoFiles, EmbedFiles []string
	Module              *struct {
		Path, Version, Dir string
		Main               bool
	}
}

// Command returns the go command with these arguments, for the target's packages and platform.
func (t Target) Command(args ...string) *exec.Cmd {
	cmd := exec.Command("go", args...)
	cmd.Args = append(cmd.Args, t.Packages)
	cmd.Env = append(os.Environ(), "GOOS="+t.OS, "GOARCH="+t.Arch, "CGO_ENABLED=0")
	cmd.Stderr = os.Stderr
	return cmd
}

// Deps lists the target's packages, as seen from dir, and all that they import outside the standard library.
func (t Target) Deps(dir string) ([]Package, error) {
	cmd := t.Command("list", "-deps", "-json=Dir,GoFiles,EmbedFiles,Module")
	cmd.Dir = dir
	listed, err := cmd.Output()
	if err != nil {
		return nil, err
	}
	var all []Package
	for packages := json.NewDecoder(bytes.NewReader(listed)); packages.More(); {
		var p Package
		if err := packages.Decode(&p); err != nil {
			return nil, err
		}
		if p.Module != nil {
			all = append(all, p)
		}
	}
	return all, nil
}
