// Package folder reads and writes the small files of a model's folder, with errors that name the file.
package folder

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// maxBytes is several times the largest tokenizer of an encoder.
const maxBytes = 64 << 20

// Has reports whether the file is there.
func Has(files fs.FS, name string) bool {
	_, err := fs.Stat(files, name)
	return err == nil
}

// Read returns a file, without a byte order mark.
func Read(files fs.FS, name string) ([]byte, error) {
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := textfile.ReadAll(f, maxBytes)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return bytes.TrimPrefix(data, []byte("\ufeff")), nil
}

// JSON decodes a file into target.
func JSON(files fs.FS, name string, target any) error {
	data, err := Read(files, name)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, target); err != nil {
		return fmt.Errorf("%s is damaged: %w", name, err)
	}
	return nil
}

// OptionalJSON leaves target as it is if there is no such file.
func OptionalJSON(files fs.FS, name string, target any) error {
	if err := JSON(files, name, target); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Replace writes a file in one step, since another process may be reading it.
func Replace(path, content string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), ".new-*")
	if err != nil {
		return err
	}
	defer os.RemoveAll(f.Name())
	_, err = f.WriteString(content)
	if err := cmp.Or(err, f.Chmod(0o644), f.Close()); err != nil {
		return err
	}
	return os.Rename(f.Name(), path)
}
