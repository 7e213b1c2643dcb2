// Package pack moves packs between a folder, an OCI registry and a policy.
// A pack is held in memory and checked whole before anything is written or sent.
package pack

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing/fstest"

	"github.com/opencontainers/image-spec/specs-go"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"golang.org/x/mod/module"
	"golang.org/x/text/unicode/norm"
	"oras.land/oras-go/v2/content"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

const (
	fileType     = "application/vnd.guardrail.pack.file.v1"
	maxNameBytes = 255
)

// Pack is a pack that a policy could include.
type Pack struct {
	// Policy has its guards, and the names of the models that they use.
	Policy   *policy.Policy
	manifest []byte
	files    map[string][]byte
}

// Digest is the digest of the pack's manifest, and so of all its files.
func (p *Pack) Digest() string { return policy.DigestOf(p.manifest) }

// Names lists the pack's files.
func (p *Pack) Names() []string { return slices.Sorted(maps.Keys(p.files)) }

var aboutThePack = regexp.MustCompile(`(?i)^(readme|licen[cs]e|notice)(\.md|\.txt)?$`)

// Read takes from a folder only what its pack.toml names, and its README and licence, so that a stray key is not published.
func Read(dir string) (*Pack, error) {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, err
	}
	defer root.Close()
	if _, err := root.Stat(policy.PackEntry); err != nil {
		return nil, fmt.Errorf("a pack lists its guards in %s: %w", policy.PackEntry, err)
	}
	loaded, err := policy.LoadPack(confined{root.FS()})
	if err != nil {
		return nil, err
	}
	entries, err := fs.ReadDir(root.FS(), ".")
	if err != nil {
		return nil, err
	}
	names := loaded.Files
	for _, entry := range entries {
		if entry.Type().IsRegular() && aboutThePack.MatchString(entry.Name()) {
			names = append(names, entry.Name())
		}
	}
	p := &Pack{files: map[string][]byte{}}
	for _, name := range names {
		if p.files[name], err = readFile(root, name); err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
	}
	if p.manifest, err = p.makeManifest(); err != nil {
		return nil, err
	}
	if _, err := listFiles(p.manifest); err != nil {
		return nil, err
	}
	return p, p.load()
}

func readFile(root *os.Root, name string) ([]byte, error) {
	f, err := root.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return textfile.ReadAll(f, policy.MaxPackBytes)
}

// makeManifest leaves the time out, so that the same files always have the same digest.
func (p *Pack) makeManifest() ([]byte, error) {
	manifest := oci.Manifest{
		Versioned:    specs.Versioned{SchemaVersion: 2},
		MediaType:    oci.MediaTypeImageManifest,
		ArtifactType: policy.PackType,
		Config:       oci.DescriptorEmptyJSON,
	}
	for _, name := range p.Names() {
		layer := content.NewDescriptorFromBytes(fileType, p.files[name])
		layer.Annotations = map[string]string{oci.AnnotationTitle: name}
		manifest.Layers = append(manifest.Layers, layer)
	}
	return json.Marshal(manifest)
}

// listFiles returns a manifest's files, if any system can write them side by side.
func listFiles(manifest []byte) ([]policy.PackFile, error) {
	files, err := policy.ParseManifest(manifest)
	if err != nil {
		return nil, err
	}
	taken := map[string]string{policy.PackManifest: policy.PackManifest}
	for _, file := range files {
		if err := checkName(file.Name); err != nil {
			return nil, err
		}
		folded := fold(file.Name)
		if other, ok := taken[folded]; ok {
			return nil, fmt.Errorf("the file %q would overwrite %q; rename it", file.Name, other)
		}
		taken[folded] = file.Name
	}
	for _, file := range files {
		for dir := path.Dir(file.Name); dir != "."; dir = path.Dir(dir) {
			if other, ok := taken[fold(dir)]; ok {
				return nil, fmt.Errorf("the file %q is also a folder; rename it", other)
			}
		}
	}
	return files, nil
}

// fold is equal for names that some system takes for one.
func fold(name string) string { return strings.ToLower(norm.NFC.String(name)) }

func checkName(name string) error {
	if len(name) > maxNameBytes {
		return fmt.Errorf("the path %.40q… is longer than %d bytes; shorten it", name, maxNameBytes)
	}
	// Git and editors act on hidden files.
	if strings.Contains("/"+name, "/.") {
		return fmt.Errorf("%q is hidden, which nothing in a pack can be; rename it", name)
	}
	if err := module.CheckFilePath(name); err != nil {
		return fmt.Errorf("%w; use a name that every system allows", err)
	}
	return nil
}

// load reads the guards from the pack's own files.
func (p *Pack) load() (err error) {
	files := fstest.MapFS{}
	for name, data := range p.files {
		files[name] = &fstest.MapFile{Data: data}
	}
	p.Policy, err = policy.LoadPack(confined{files})
	return err
}

// confined says why a path that leaves the pack cannot be opened.
type confined struct{ files fs.FS }

func (c confined) Open(name string) (fs.File, error) {
	if !fs.ValidPath(name) {
		return nil, policy.ErrOutsidePack
	}
	return c.files.Open(name)
}
