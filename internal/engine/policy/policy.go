// Package policy reads and validates guardrail.toml, with the files that it names.
package policy

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"io/fs"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/table"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// Policy is a valid policy.
type Policy struct {
	// Guards holds each stage's guards in the order that they run.
	Guards  []*Guard
	Models  map[string]Model
	Store   Store
	Server  Server
	Masks   Masks
	Tenants Tenants
	// Files lists every file that was read, and Digest is the SHA-256 of their contents.
	Files  []string
	Digest string
	// Stamps says how each of the operating system's files stood when it was read, or found missing.
	Stamps map[string]Stamp
	// Unfinished names one of Files that was being written as it was read, if any was.
	Unfinished string
}

const maxIncludeDepth = 32

type loader struct {
	Policy
	// files is nil for the operating system's.
	files     fs.FS
	functions []string
	digest    hash.Hash
	included  map[string]bool
	// tenant is empty unless the files are a tenant's, whose reads are counted.
	tenant           string
	reads, bytesRead int
	packState
}

// Load reads the policy in the named file of files, or of the operating system if files is nil.
// Functions names the application's Go guards.
func Load(files fs.FS, name string, functions []string) (*Policy, error) {
	l := &loader{files: files, functions: functions, digest: sha256.New(), included: map[string]bool{}}
	return l.loadAll(name)
}

func (l *loader) loadAll(name string) (*Policy, error) {
	if err := l.load(name, nil); err != nil {
		return nil, err
	}
	onlyTenants := l.tenant == "" && l.Tenants.Folder != ""
	if len(l.Guards) == 0 && !onlyTenants {
		return nil, fmt.Errorf(`%s: lists no guard, so it would pass everything; add one under [[input]] or another stage`, name)
	}
	l.Digest = hex.EncodeToString(l.digest.Sum(nil))
	identify(l.Guards)
	return &l.Policy, nil
}

func (l *loader) load(name string, includers []string) error {
	if slices.Contains(includers, name) || len(includers) > maxIncludeDepth {
		return fmt.Errorf("include cycle: %s", strings.Join(append(includers, name), " -> "))
	}
	// Two packs may include a third, whose guards must not run or count twice.
	if l.included[name] {
		return nil
	}
	l.included[name] = true

	t, err := l.parse(name)
	if err != nil {
		if len(includers) > 0 {
			return fmt.Errorf("%s: include: %w", includers[len(includers)-1], err)
		}
		return err
	}
	includes := readIncludes(t)
	stages := map[abi.Stage][]map[string]any{}
	for _, stage := range abi.Stages() {
		stages[stage] = t.Tables(string(stage))
	}
	if len(includers) == 0 && l.tenant == "" {
		l.readSettings(t)
		l.readTenants(t, name)
	}
	for _, key := range []string{"models", "store", "server", "masks", "tenants", "tenant_quota"} {
		if l.tenant != "" && t.Has(key) {
			return fmt.Errorf("%s: a tenant cannot set [%s]; it lists only guards", name, key)
		}
		if len(includers) > 0 && t.Has(key) {
			return fmt.Errorf("%s: an included file cannot set [%s], which decides where data and keys go; move it to %s", name, key, includers[0])
		}
	}
	if err := t.Done("stage or key"); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}

	for _, stage := range abi.Stages() {
		for i, values := range stages[stage] {
			g := &Guard{Stage: stage, File: name, Position: i + 1}
			if err := l.readGuard(g, table.New(values)); err != nil {
				return g.Errorf("%w", err)
			}
			l.Guards = append(l.Guards, g)
		}
	}
	for _, included := range includes {
		if err := l.include(included, append(includers, name)); err != nil {
			return err
		}
	}
	return nil
}

func (l *loader) parse(name string) (*table.Table, error) {
	text, err := l.readText(name)
	if err != nil {
		return nil, err
	}
	if l.tenant != "" && len(text) > maxTenantTOML {
		return nil, fmt.Errorf("%s: %w", name, errTenantTooLarge)
	}
	values, err := textfile.TOML(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return table.New(values), nil
}

// readSettings reads the tables beside the stages.
func (l *loader) readSettings(t *table.Table) {
	l.readModels(t)
	l.readStore(t)
	l.readServer(t)
	l.readMasks(t)
}
