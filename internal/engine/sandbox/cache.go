package sandbox

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"sort"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"github.com/guardrail/guardrail/internal/engine/sandbox/meter"
)

// A cache entry is a folder with the metered module, wazero's machine code, and a checksum of both.
const (
	meteredFile = "metered"
	binaryFile  = "binary"
	codeFile    = "code"
	sumFile     = "sum"
	maxEntries  = 32
	// entryVersion keeps apart the entries of releases that lay them out differently.
	entryVersion = 3
)

var errDamaged = errors.New("damaged cache entry")

var entryName = regexp.MustCompile(`^module-[0-9a-f]{64}`)

func entryFor(dir, engine string, module [sha256.Size]byte) string {
	if dir == "" || os.MkdirAll(dir, 0o700) != nil || !isPrivate(dir) {
		return ""
	}
	digest := sha256.New()
	fmt.Fprintf(digest, "%s %s %d %t\n", engine, meter.Version, entryVersion, splitsCode())
	digest.Write(module[:])
	return filepath.Join(dir, fmt.Sprintf("module-%x", digest.Sum(nil)))
}

func openEntry(entry string) (metered meter.Module, err error) {
	want, err := os.ReadFile(filepath.Join(entry, sumFile))
	if err != nil {
		return metered, err
	}
	if got, err := checksum(entry, entry); err != nil || got != string(want) {
		return metered, errDamaged
	}
	f, err := os.Open(filepath.Join(entry, meteredFile))
	if err != nil {
		return metered, err
	}
	defer f.Close()
	_ = os.Chtimes(entry, time.Time{}, time.Now())
	if err = json.NewDecoder(f).Decode(&metered); err == nil {
		metered.Binary, err = os.ReadFile(filepath.Join(entry, binaryFile))
	}
	return metered, err
}

// maxLockWait keeps a process that was suspended while it compiled from holding up the others for ever.
const maxLockWait = time.Minute

// lockEntry waits for whoever is compiling the entry, so that processes started together compile it once.
// The lock only saves work: without it the caller goes on, and addEntry is still safe.
func lockEntry(ctx context.Context, entry string) (unlock func()) {
	// A lock file cannot be removed safely, so entries whose digests end alike share one.
	path := filepath.Join(filepath.Dir(entry), "lock-"+entry[len(entry)-2:])
	ctx, cancel := context.WithTimeout(ctx, maxLockWait)
	defer cancel()
	locked := make(chan func())
	go func() {
		unlock, err := lockedfile.MutexAt(path).Lock()
		if err != nil {
			unlock = func() {}
		}
		select {
		case locked <- unlock:
		case <-ctx.Done():
			unlock()
		}
	}()
	select {
	case unlock := <-locked:
		return unlock
	case <-ctx.Done():
		return func() {}
	}
}

// addEntry has compile fill a folder beside the entry and then renames it, so no process sees half of one.
func addEntry(ctx context.Context, entry string, metered meter.Module, compile func(codeDir string) error) error {
	draft, err := os.MkdirTemp(filepath.Dir(entry), filepath.Base(entry)+".")
	if err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := compile(draft); err != nil {
		return err
	}
	metered.Binary = hollowOut(ctx, draft, metered.Binary)
	if seal(draft, entry, metered) == nil && os.RemoveAll(entry) == nil && os.Rename(draft, entry) == nil {
		prune(filepath.Dir(entry))
	}
	return nil
}

func seal(draft, entry string, metered meter.Module) error {
	if err := splitCode(draft); err != nil {
		return err
	}
	f, err := os.Create(filepath.Join(draft, meteredFile))
	if err != nil {
		return err
	}
	// The binary lies apart so that it needs no decoding.
	err = os.WriteFile(filepath.Join(draft, binaryFile), metered.Binary, 0o600)
	metered.Binary = nil
	if err := errors.Join(err, json.NewEncoder(f).Encode(metered), f.Close()); err != nil {
		return err
	}
	sum, err := checksum(draft, entry)
	if err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(draft, sumFile), []byte(sum), 0o600)
}

// checksum covers the entry's name too, so files that belong to another module do not pass.
// It covers codeFile by way of the checksum that wazero keeps beside it, and holds it to.
// It finds damage. Only the folder's privacy keeps out someone who would forge it.
func checksum(dir, entry string) (string, error) {
	sum, files := crc32.NewIEEE(), os.DirFS(dir)
	err := fs.WalkDir(files, ".", func(name string, d fs.DirEntry, err error) error {
		if err != nil || d.IsDir() || name == sumFile || name == codeFile {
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
	sort.Slice(entries, func(i, j int) bool { return entries[i].ModTime().After(entries[j].ModTime()) })
	for _, old := range entries[min(maxEntries, len(entries)):] {
		_ = os.RemoveAll(filepath.Join(dir, old.Name()))
	}
}
