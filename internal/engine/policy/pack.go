package policy

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/table"
)

// ErrOutsidePack is the fault of a pack that names a file which it does not hold.
var ErrOutsidePack = errors.New("is not one of the pack's files, and a pack can read no others")

// packState is the part of a loader that concerns packs.
type packState struct {
	// pinned holds the verified files of the pulled pack that is being read. Nothing else can be read meanwhile.
	pinned map[string][]byte
	// alone is true for a pack that is read without a policy.
	alone bool
}

// Include is an item of "include": a file, or the folder of a pulled pack with its pin.
type Include struct {
	File               string
	Pack, From, Digest string
}

// Includes returns the items of "include" in a policy's TOML.
func Includes(values map[string]any) ([]Include, error) {
	t := table.New(map[string]any{"include": values["include"]})
	all := readIncludes(t)
	return all, t.Done("key")
}

func readIncludes(root *table.Table) (all []Include) {
	const want = `a list of strings, such as ["a", "b"], or of the tables that guardrail pack pull writes`
	for i, item := range table.List[any](root, "include", want) {
		switch item := item.(type) {
		case string:
			all = append(all, Include{File: item})
		case map[string]any:
			t := table.New(item)
			pin := Include{Pack: t.String("pack"), From: t.String("from"), Digest: t.String("digest")}
			if pin.Pack == "" || pin.Digest == "" {
				t.Fail(`needs "pack" and "digest", which guardrail pack pull writes`)
			}
			if err := t.Done("key"); err != nil {
				root.Fail("include[%d]: %w", i+1, err)
			}
			all = append(all, pin)
		default:
			root.Fail(`"include" must be %s`, want)
		}
	}
	return all
}

// include loads an item that the last of includers lists.
func (l *loader) include(item Include, includers []string) error {
	from := includers[len(includers)-1]
	if item.Pack == "" {
		return l.load(l.resolve(from, item.File), includers)
	}
	inPack := func(name string) string { return l.resolve(from, path.Join(item.Pack, name)) }
	files, err := l.verify(item.Digest, inPack)
	if err != nil {
		pull := fmt.Sprintf("guardrail pack pull %s@%s --name %s -c %s", cmp.Or(item.From, "HOST/NAME"), item.Digest, path.Base(item.Pack), from)
		return fmt.Errorf("%s: include: %w; restore the pack with %s", from, err, pull)
	}
	outer := l.pinned
	l.pinned = files
	defer func() { l.pinned = outer }()
	return l.load(inPack(PackEntry), includers)
}

// verify reads all of a pulled pack, so that what is used is what was held against the digest.
func (l *loader) verify(digest string, inPack func(string) string) (map[string][]byte, error) {
	read := func(name, want string, limit int) ([]byte, error) {
		data, err := l.read(name, limit)
		if err == nil && !strings.EqualFold(DigestOf(data), want) {
			return nil, fmt.Errorf("%s has changed: its digest is %s, but the policy pins %s", name, DigestOf(data), want)
		}
		return data, err
	}
	manifest, err := read(inPack(PackManifest), digest, MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	listed, err := ParseManifest(manifest)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", inPack(PackManifest), err)
	}
	files := map[string][]byte{}
	for _, file := range listed {
		name := inPack(file.Name)
		if files[name], err = read(name, file.Digest, MaxPackBytes); err != nil {
			return nil, err
		}
	}
	return files, nil
}

func (l *loader) openPinned(name string) (io.ReadCloser, error) {
	data, ok := l.pinned[name]
	if !ok {
		return nil, ErrOutsidePack
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// LoadPack reads the pack at the root of files as a policy would include it.
// Models gets an empty entry for each model that such a policy must declare.
func LoadPack(files fs.FS) (*Policy, error) {
	l := &loader{files: files, digest: sha256.New(), included: map[string]bool{}}
	l.alone = true
	l.Models = map[string]Model{}
	if _, err := l.parse(PackEntry); err != nil {
		return nil, err
	}
	if err := l.load(PackEntry, []string{"the policy"}); err != nil {
		return nil, err
	}
	if len(l.Guards) == 0 {
		return nil, errors.New(PackEntry + ": lists no guard; add one under [[input]] or another stage")
	}
	identify(l.Guards)
	return &l.Policy, nil
}

// assumeGranted declares the models among grants, when there is no policy to do so.
func (l *loader) assumeGranted(grants ...string) {
	for _, grant := range grants {
		name, isModel := strings.CutPrefix(grant, GrantModel)
		if l.alone && isModel {
			l.Models[name] = Model{}
		}
	}
}
