// Package collect finds the licence notices of what the guardrail command links and embeds.
package collect

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/golist"
)

// Command returns the guardrail command as a target.
func Command(goos, goarch string) golist.Target {
	return golist.Target{Packages: "./cmd/guardrail", OS: goos, Arch: goarch}
}

// Guests are the modules in Go that the command embeds.
var Guests = golist.Target{Packages: "./guards/modules/...", OS: "wasip1", Arch: "wasm"}

// Written lists the files, from the repository's root, that hold the notices of what is not a Go module.
var Written = []string{"internal/front/cli/notices/unlisted.txt", "guards/wasm/javascript.notices"}

// Notices holds, for each text, the modules that carry it.
type Notices map[string][]string

var noticeName = regexp.MustCompile(`(?i)^(licen[cs]e|notice|copying|copyright|patents)([-_][\w.-]+)?(\.txt|\.md|\.rst)?$`)

// Add adds the notices of the modules that a target imports.
func (n Notices) Add(root string, target golist.Target) error {
	packages, err := target.Deps(root)
	for _, p := range packages {
		if p.Module.Main {
			continue
		}
		if err := n.addPackage(p); err != nil {
			return err
		}
	}
	return err
}

// addPackage looks from a package up to its module's root, since code that a module borrowed has its licence beside it.
func (n Notices) addPackage(p golist.Package) error {
	total := 0
	for dir := p.Dir; len(dir) >= len(p.Module.Dir); dir = filepath.Dir(dir) {
		found, err := n.AddFolder(p.Module.Path, dir)
		if err != nil {
			return err
		}
		total += found
	}
	if total == 0 {
		return fmt.Errorf("%s has no licence file", p.Module.Path)
	}
	return nil
}

// AddFolder adds the notices that lie in a folder, and returns how many there are.
func (n Notices) AddFolder(owner, dir string) (found int, err error) {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if entry.IsDir() || !noticeName.MatchString(entry.Name()) || filepath.Ext(entry.Name()) == ".go" {
			continue
		}
		content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
		if err != nil {
			return 0, err
		}
		found++
		text := strings.Trim(strings.ReplaceAll(string(content), "\r\n", "\n"), "\n")
		if !slices.Contains(n[text], owner) {
			n[text] = append(n[text], owner)
		}
	}
	return found, err
}

// String prints each text once, under the names of those that carry it.
func (n Notices) String() string {
	var sections []string
	for text, owners := range n {
		sections = append(sections, "== "+strings.Join(slices.Sorted(slices.Values(owners)), " ==\n== ")+" ==\n\n"+text+"\n\n")
	}
	slices.Sort(sections)
	return strings.Join(sections, "")
}
