package policy

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/internal/engine/match"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

const (
	maxTextBytes   = 8 << 20
	maxModuleBytes = 64 << 20
)

// resolve returns the name of a file that the file from refers to.
func (l *loader) resolve(from, name string) string {
	switch {
	case (l.tenant != "" || l.alone) && path.IsAbs(name):
		return name
	case l.files != nil:
		return path.Join(path.Dir(from), name)
	case filepath.IsAbs(name):
		return filepath.Clean(name)
	}
	return filepath.Join(filepath.Dir(from), name)
}

func (l *loader) open(name string) (io.ReadCloser, error) {
	if l.pinned != nil {
		return l.openPinned(name)
	}
	if l.files != nil {
		return l.files.Open(name)
	}
	return os.Open(name)
}

func (l *loader) read(name string, limit int) (data []byte, err error) {
	l.stamp(name)
	f, err := l.open(name)
	if err == nil {
		defer f.Close()
		data, err = textfile.ReadAll(f, limit)
		if isUnfinished(f, len(data)) {
			l.Unfinished = name
		}
	}
	if err == nil {
		err = l.chargeTenant(len(data))
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if !slices.Contains(l.Files, name) {
		l.Files = append(l.Files, name)
		fmt.Fprintf(l.digest, "%d\n", len(data))
		l.digest.Write(data)
	}
	return data, nil
}

// isUnfinished reports whether a file has a writer, or had one until after size bytes were read.
func isUnfinished(f io.Reader, size int) bool {
	file, ok := f.(*os.File)
	if !ok {
		return false
	}
	if textfile.HasWriter(file) {
		return true
	}
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() && info.Size() != int64(size)
}

func (l *loader) readText(name string) ([]byte, error) {
	data, err := l.read(name, maxTextBytes)
	if err != nil {
		return nil, err
	}
	return io.ReadAll(textfile.NewReader(bytes.NewReader(data)))
}

// A DOS tool may end the last line with Ctrl-Z.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\x1a", "\n")

// readEntries returns the lines of a text file, other than blank ones and comments. "# note" is a comment; "#tag" is not.
func (l *loader) readEntries(name string) ([]string, error) {
	text, err := l.readText(name)
	if err != nil {
		return nil, err
	}
	entries := []string{}
	for i, line := range strings.Split(lineEnds.Replace(string(text)), "\n") {
		// An entry in another encoding would never match, and nothing would show it.
		if !utf8.ValidString(line) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("%s: line %d is not UTF-8; save the file as UTF-8", name, i+1)
		}
		visible := strings.Fields(match.Fold(line))
		if len(visible) > 0 && visible[0] != "#" {
			entries = append(entries, strings.TrimSpace(line))
		}
	}
	return entries, nil
}
