// Package scaffold writes a new guard in any language that has an SDK, and builds one.
package scaffold

import (
	"cmp"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/guardrail/guardrail"
)

//go:embed templates/*.toml templates/go/*.go templates/rust/Cargo.toml templates/rust/src/*.rs
//go:embed templates/assemblyscript/*.ts templates/assemblyscript/*.json templates/c/*.c templates/zig/*.zig
//go:embed templates/js/*.js* templates/starlark/*.star templates/starlark/*.json templates/starlark/.vscode/*.json
var templates embed.FS

// files holds contents by slash-separated name.
type files map[string][]byte

// New writes a guard, its policy, its test cases and a copy of the SDK into dir.
// If any of those files exists, it writes none.
func (l *Language) New(dir string) error {
	absolute, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	all, err := l.files(filepath.Base(absolute))
	if err != nil {
		return err
	}
	// These are courtesies, so one that is there already is no reason to stop.
	for _, name := range []string{".gitignore", ".vscode/settings.json"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); err == nil {
			delete(all, name)
		}
	}
	names := slices.Sorted(maps.Keys(all))
	for _, name := range names {
		file := filepath.Join(dir, name)
		if _, err := os.Lstat(file); err == nil {
			return fmt.Errorf("%s exists, and new overwrites nothing; choose another folder", file)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	for _, name := range names {
		if err := create(filepath.Join(dir, name), all[name]); err != nil {
			return err
		}
	}
	return nil
}

func create(name string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(content)
	return cmp.Or(err, f.Close())
}

func (l *Language) files(guardName string) (files, error) {
	all := files{}
	if !l.IsScript() {
		all[".gitignore"] = []byte("/" + Module + "\n" + l.ignore)
	}
	for _, name := range []string{"guardrail.toml", "guardrail.test.toml"} {
		content, err := templates.ReadFile("templates/" + name)
		if err != nil {
			return nil, err
		}
		all[name] = content
	}
	// A JSON string is a TOML string too, once it is rid of the delete character.
	quoted, err := json.Marshal(strings.ReplaceAll(guardName, "\x7f", ""))
	if err != nil {
		return nil, err
	}
	filled := strings.NewReplacer("FILE", `"./`+l.File()+`"`, "NAME", string(quoted))
	all["guardrail.toml"] = []byte(filled.Replace(string(all["guardrail.toml"])))
	if err := all.add("", templates, "templates/"+l.Name); err != nil {
		return nil, err
	}
	if l.Name == "go" {
		return all, all.addGoSDK()
	}
	return all, all.add("sdk", guardrail.SDKs, "sdk/"+l.Name)
}

// add copies the tree at root of from to the folder to.
func (f files) add(to string, from fs.FS, root string) error {
	return fs.WalkDir(from, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			f[path.Join(to, strings.TrimPrefix(name, root+"/"))], err = fs.ReadFile(from, name)
		}
		return err
	})
}
