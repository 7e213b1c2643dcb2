package pack

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"oras.land/oras-go/v2/registry"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

const (
	packsFolder = "packs"
	// attributesFile stops Git from changing line ends, and with them the digests.
	attributesFile = ".gitattributes"
)

// Target says where a pull goes.
type Target struct {
	// Policy is the policy's path, and Fallback its text if there is no such file. With none, the file must exist.
	Policy   string
	Fallback []byte
	// Name is the folder under packs. The default is the last part of the repository's name.
	Name string
}

// Install writes a pack that came from r beside the policy, pins it there, and returns its folder.
// After an error both are as they were.
func (t Target) Install(p *Pack, r *Remote) (string, error) {
	name := cmp.Or(t.Name, path.Base(r.repo.Reference.Repository))
	if checkName(name) != nil || strings.Contains(name, "/") {
		return "", fmt.Errorf("%q cannot name a pack's folder; give a plain name with --name", name)
	}
	pin := policy.Include{Pack: path.Join(packsFolder, name), From: r.name, Digest: p.Digest()}
	edited, err := t.edit(p, pin)
	if err != nil {
		return "", fmt.Errorf("%s: %w", t.Policy, err)
	}
	dir := filepath.Join(filepath.Dir(t.Policy), packsFolder, name)
	if err := checkReplaceable(dir); err != nil {
		return "", err
	}
	return dir, p.replace(dir, func() error { return textfile.Replace(t.Policy, edited) })
}

// edit returns the policy's file with the pin, if the policy can take the pack.
func (t Target) edit(p *Pack, pin policy.Include) ([]byte, error) {
	data, err := os.ReadFile(t.Policy)
	if errors.Is(err, fs.ErrNotExist) && t.Fallback != nil {
		data, err = t.Fallback, nil
	}
	if err != nil {
		return nil, err
	}
	doc, err := parseDocument(data)
	if err != nil {
		return nil, err
	}
	declared, _ := doc.values["models"].(map[string]any)
	for _, model := range slices.Sorted(maps.Keys(p.Policy.Models)) {
		if declared[model] == nil {
			return nil, fmt.Errorf("the pack uses the model %q; declare [models.%s], then pull again", model, model)
		}
	}
	if i := doc.find(pin.Pack); i >= 0 && t.Name == "" {
		earlier := doc.includes[i].From
		if earlier != "" && repositoryOf(earlier) != repositoryOf(pin.From) {
			return nil, fmt.Errorf("%s came from %s; give --name another folder, or this one to replace it", pin.Pack, earlier)
		}
	}
	return doc.with(pin)
}

func repositoryOf(reference string) string {
	ref, _ := registry.ParseReference(reference)
	return ref.Registry + "/" + ref.Repository
}

// checkReplaceable refuses a folder with a file that no pull wrote, since that would be lost.
func checkReplaceable(dir string) error {
	if _, err := os.Lstat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	// Without a manifest that can be read, every other file counts as the user's.
	manifest, _ := os.ReadFile(filepath.Join(dir, policy.PackManifest))
	files, _ := policy.ParseManifest(manifest)
	pulled := map[string]bool{filepath.Join(dir, policy.PackManifest): true, filepath.Join(dir, attributesFile): true}
	for _, file := range files {
		pulled[filepath.Join(dir, file.Name)] = true
	}
	return filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		if pulled[name] || entry.Name() == ".DS_Store" {
			return nil
		}
		return fmt.Errorf("%s did not come from a pull, and would be lost; move it, or give --name another folder", name)
	})
}

// replace makes dir hold the pack and then calls commit. If either fails, it puts back what was there.
func (p *Pack) replace(dir string, commit func() error) error {
	parent := filepath.Dir(dir)
	if err := os.Mkdir(parent, 0o755); err == nil {
		// This removes it only if it is still empty.
		defer func() { _ = os.Remove(parent) }()
	}
	work, err := os.MkdirTemp(parent, ".pull-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(work) }()
	draft, old := filepath.Join(work, "new"), filepath.Join(work, "old")
	if err := p.write(draft); err != nil {
		return err
	}
	err = os.Rename(dir, old)
	hadOld := err == nil
	if !hadOld && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err = os.Rename(draft, dir); err == nil {
		if err = commit(); err == nil {
			return nil
		}
		err = errors.Join(err, os.Rename(dir, draft))
	}
	if hadOld {
		err = errors.Join(err, os.Rename(old, dir))
	}
	return err
}

// write fills a new folder. It holds no links, and listFiles has checked the names.
func (p *Pack) write(dir string) error {
	files := maps.Clone(p.files)
	files[policy.PackManifest] = p.manifest
	files[attributesFile] = []byte("* -text\n")
	for name, data := range files {
		name = filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			return err
		}
		if err := os.WriteFile(name, data, 0o644); err != nil {
			return err
		}
	}
	return nil
}
