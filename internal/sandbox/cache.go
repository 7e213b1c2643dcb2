package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"

	"github.com/guardrail/guardrail/internal/meter"
)

// A cache entry is a folder with the metered module, wazero's machine code, and a checksum of both.
const (
	meteredFile = "metered"
	sumFile     = "sum"
	maxEntries  = 32
)

var entryName = regexp.MustCompile(`^module-[0-9a-f]{64}`)

// compileCached never fails for the cache's sake: a missing, damaged or unsafe cache only costs time.
func compileCached(ctx context.Context, wasm []byte, dir string) (*Module, error) {
	entry := ""
	if dir != "" && os.MkdirAll(dir, 0o700) == nil && isPrivate(dir) {
		digest := sha256.New()
		digest.Write([]byte(meter.Version))
		digest.Write(wasm)
		entry = filepath.Join(dir, fmt.Sprintf("module-%x", digest.Sum(nil)))
		if m, err := openEntry(ctx, entry); err == nil || ctx.Err() != nil {
			return m, err
		}
	}
	metered, err := meter.Rewrite(wasm)
	if err != nil {
		return nil, err
	}
	if entry != "" {
		if m, err := addEntry(ctx, entry, metered); err == nil {
			return m, nil
		}
	}
	return compile(ctx, metered, "")
}

func openEntry(ctx context.Context, entry string) (*Module, error) {
	want, err := os.ReadFile(filepath.Join(entry, sumFile))
	if err != nil {
		return nil, err
	}
	if got, err := checksum(entry, entry); err != nil || got != string(want) {
		return nil, errors.New("damaged cache entry")
	}
	f, err := os.Open(filepath.Join(entry, meteredFile))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	var metered meter.Module
	if err := gob.NewDecoder(f).Decode(&metered); err != nil {
		return nil, err
	}
	_ = os.Chtimes(entry, time.Time{}, time.Now())
	return compile(ctx, metered, entry)
}

// addEntry builds the entry beside its place and renames it, so no process sees half of one.
func addEntry(ctx context.Context, entry string, metered meter.Module) (*Module, error) {
	draft, err := os.MkdirTemp(filepath.Dir(entry), filepath.Base(entry)+".")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(draft)
	m, err := compile(ctx, metered, draft)
	if err != nil {
		return nil, err
	}
	if seal(draft, entry, metered) == nil && os.RemoveAll(entry) == nil && os.Rename(draft, entry) == nil {
		prune(filepath.Dir(entry))
	}
	return m, nil
}

func seal(draft, entry string, metered meter.Module) error {
	f, err := os.Create(filepath.Join(draft, meteredFile))
	if err != nil {
		return err
	}
	if err := errors.Join(gob.NewEncoder(f).Encode(metered), f.Close()); err != nil {
		return err
	}
	sum, err := checksum(draft, entry)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(draft, sumFile), []byte(sum), 0o600)
}

// checksum covers the entry's name too, so files that belong to another module do not pass.
// It finds damage. Only the folder's privacy keeps out someone who would forge it.
func checksum(dir, entry string) (string, error) {
	sum, files := crc32.NewIEEE(), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == sumFile {
			return err
		}
		f, err := files.Open(name)
		if err != nil {
			return err
		}
		defer f.Close()
		sum.Write([]byte(name))
		_, err = io.Copy(sum, f)
		return err
	})
	return fmt.Sprintf("%s %x\n", filepath.Base(entry), sum.Sum32()), err
}

// prune removes the least recently used entries, as every rebuild of a guard adds one.
func prune(dir string) {
	listed, _ := os.ReadDir(dir)
	var entries []fs.FileInfo
	for _, d := range listed {
		if info, err := d.Info(); err == nil && entryName.MatchString(d.Name()) {
			entries = append(entries, info)
		}
	}
	slices.SortFunc(entries, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	for _, old := range entries[min(maxEntries, len(entries)):] {
		_ = os.RemoveAll(filepath.Join(dir, old.Name()))
	}
}
