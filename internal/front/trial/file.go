package trial

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/abi"
)

// File is where a capture goes. When it has half of Size, it takes the place of the older half, in Name + ".1".
// It is opened for each row, so it can be moved away or deleted at any time.
type File struct {
	Name string
	Size int
}

const private = 0o600

func (f File) older() string { return f.Name + ".1" }

// Verify creates the file, and reports what would keep rows from being written.
func (f File) Verify() error {
	if _, err := os.Lstat(f.older()); err == nil {
		if err := verify(f.older()); err != nil {
			return err
		}
	}
	return verify(f.Name)
}

func verify(name string) error {
	file, _, err := open(name)
	if err != nil {
		return err
	}
	return file.Close()
}

// open refuses a file that holds anything else: a mistyped name must not spoil a data set or a policy.
func open(name string) (_ *os.File, size int64, err error) {
	if info, err := os.Lstat(name); err == nil && !info.Mode().IsRegular() {
		return nil, 0, fmt.Errorf("%s is a link, a folder or a device; name a plain file", name)
	}
	file, err := os.OpenFile(name, os.O_RDWR|os.O_CREATE|os.O_APPEND, private)
	if err != nil {
		return nil, 0, err
	}
	defer func() {
		if err != nil {
			file.Close()
		}
	}()
	opening := []byte(`{"` + VersionKey + `":`)
	head := make([]byte, len(opening))
	if n, _ := file.ReadAt(head, 0); !bytes.HasPrefix(opening, head[:n]) {
		return nil, 0, fmt.Errorf("%s holds something other than a capture; move it, or name another file", name)
	}
	if err := file.Chmod(private); err != nil {
		return nil, 0, err
	}
	size, err = file.Seek(0, io.SeekEnd)
	return file, size, err
}

func (f File) add(line []byte) error {
	if most := min(f.Size/2-1, abi.MaxRequestBytes); len(line) > most {
		return fmt.Errorf(`a row is larger than %s; one may have half of "capture_size", and %d MiB at most`,
			humanize.IBytes(uint64(most)), abi.MaxRequestBytes>>20)
	}
	file, size, err := open(f.Name)
	if err != nil {
		return err
	}
	// A crash may have left half a line, which must not spoil this one.
	last := []byte{'\n'}
	if _, _ = file.ReadAt(last, size-1); last[0] != '\n' {
		line = append([]byte{'\n'}, line...)
	}
	if size+int64(len(line)) > int64(f.Size/2) {
		if err := errors.Join(file.Close(), os.Rename(f.Name, f.older())); err != nil {
			return err
		}
		return f.add(bytes.TrimPrefix(line, []byte{'\n'}))
	}
	if _, err = file.Write(line); err != nil {
		_ = file.Truncate(size)
	}
	return errors.Join(err, file.Close())
}
