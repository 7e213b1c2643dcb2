package hub

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// attempts is how many times in a row a download may break off without getting further.
const attempts = 3

// Progress is told how many of a file's bytes are there, last with done equal to total.
// Until then total is -1 if the hub does not give it.
type Progress func(model, file string, done, total int64)

type progressKey struct{}

// WithProgress makes the downloads under a context report to p.
func WithProgress(ctx context.Context, p Progress) context.Context {
	return context.WithValue(ctx, progressKey{}, p)
}

func (c *client) report(ctx context.Context, file string, done, total int64) {
	if p, ok := ctx.Value(progressKey{}).(Progress); ok {
		p(c.name, file, done, total)
	}
}

// store puts a file in its snapshot, under the lock that the hub's own clients take.
func (c *client) store(ctx context.Context, file remoteFile) error {
	blob, link := c.path("blobs", file.checksum), c.path("snapshots", file.commit, file.name)
	lock := flock.New(filepath.Join(c.cache, ".locks", c.folderName(), file.checksum+".lock"), flock.SetPermissions(0o664))
	for _, path := range []string{blob, link, lock.Path()} {
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return fmt.Errorf("%w; set HF_HOME to a folder that can be written", err)
		}
	}
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	defer func() { _ = lock.Unlock() }()
	if exists(link) {
		return nil
	}
	if !exists(blob) {
		if err := c.download(ctx, file, blob); err != nil {
			return err
		}
	}
	target, err := filepath.Rel(filepath.Dir(link), blob)
	if err != nil {
		return err
	}
	// A link whose blob was deleted is in the way. Windows may allow none at all.
	_ = os.Remove(link)
	if os.Symlink(target, link) != nil {
		return os.Rename(blob, link)
	}
	return nil
}

// download makes the blob only once its checksum is right. What an earlier run got is kept.
func (c *client) download(ctx context.Context, file remoteFile, blob string) error {
	partial, err := os.OpenFile(blob+".incomplete", os.O_RDWR|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	defer partial.Close()
	size, err := c.receiveAll(ctx, file, partial)
	if err != nil {
		return err
	}
	sum, err := checksum(io.NewSectionReader(partial, 0, size), len(file.checksum))
	if err := cmp.Or(err, partial.Sync(), partial.Close()); err != nil {
		return err
	}
	if sum != file.checksum {
		_ = os.Remove(partial.Name())
		return errors.New("the download does not match its checksum, and was dropped; try again")
	}
	c.report(ctx, file.name, size, size)
	return os.Rename(partial.Name(), blob)
}

func (c *client) receiveAll(ctx context.Context, file remoteFile, partial *os.File) (size int64, err error) {
	if size, err = partial.Seek(0, io.SeekEnd); err != nil {
		return 0, err
	}
	furthest := size
	for failures := 0; file.size < 0 || size < file.size; {
		size, err = c.receive(ctx, file, partial, size)
		if err == nil {
			break
		}
		failures++
		if size > furthest {
			furthest, failures = size, 0
		}
		if failures == attempts || ctx.Err() != nil {
			return 0, fmt.Errorf("the download broke off, and will resume next time: %w", err)
		}
	}
	return size, nil
}

// receive adds to the first bytes of a file, and returns how many there then are.
func (c *client) receive(ctx context.Context, file remoteFile, partial *os.File, size int64) (int64, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(c.stallTimeout, func() { cancel(errors.New("nothing came within HF_HUB_DOWNLOAD_TIMEOUT")) })
	defer stall.Stop()
	if file.size < 0 {
		// The file may be whole already, and a range past its end would be refused for good.
		size = 0
	}
	resp, err := c.request(ctx, http.MethodGet, file.commit, file.name, size)
	if err != nil {
		return size, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusPartialContent {
		size = 0
	}
	if err := partial.Truncate(size); err != nil {
		return size, err
	}
	limit := int64(maxFileBytes)
	if file.size >= 0 {
		limit = file.size
	}
	tell := func(n int) {
		stall.Reset(c.stallTimeout)
		size += int64(n)
		if size != file.size {
			c.report(ctx, file.name, size, file.size)
		}
	}
	_, err = io.Copy(counted{io.NewOffsetWriter(partial, size), tell}, io.LimitReader(resp.Body, limit-size))
	return size, err
}

type counted struct {
	io.Writer
	tell func(n int)
}

func (c counted) Write(p []byte) (int, error) {
	n, err := c.Writer.Write(p)
	c.tell(n)
	return n, err
}

// checksum returns the kind of checksum that has so many digits.
func checksum(content *io.SectionReader, digits int) (string, error) {
	h := sha256.New()
	if digits == 2*sha1.Size {
		h = sha1.New()
		fmt.Fprintf(h, "blob %d\x00", content.Size())
	}
	_, err := io.Copy(h, content)
	return hex.EncodeToString(h.Sum(nil)), err
}
