// Package hub fetches a model's files from the Hugging Face hub, into the cache that the hub's own clients use:
//
//	models--OWNER--NAME/refs/main                     the commit that a branch was at
//	models--OWNER--NAME/blobs/CHECKSUM                a file's content
//	models--OWNER--NAME/snapshots/COMMIT/config.json  a link to that
//	models--OWNER--NAME/.no_exist/COMMIT/vocab.txt    a file that the commit lacks
//
// It reads HF_HOME, HF_HUB_CACHE, HF_ENDPOINT, HF_TOKEN, HF_TOKEN_PATH, HF_HUB_OFFLINE and the two timeouts.
package hub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/guardrail/guardrail/internal/engine/model/folder"
)

// Repo names a model. Its revision is a branch, a tag or a full commit; the default is main.
type Repo struct{ Name, Revision string }

var (
	// These two are slow to compile, and every command would.
	namePattern     = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}$`) })
	revisionPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\w[\w.+-]{0,95}(/\w[\w.+-]{0,95}){0,3}$`) })
	commitPattern   = regexp.MustCompile(`^[0-9a-f]{40}$`)
)

// Check refuses what could not be a name or a revision, and so keeps both inside the cache.
func (r Repo) Check() error {
	if !namePattern().MatchString(r.Name) || strings.Contains(r.Name, "--") {
		return errors.New(`"hub" must be a model's name, such as "unitary/toxic-bert"; for a folder use "path"`)
	}
	if r.Revision != "" && !revisionPattern().MatchString(r.Revision) {
		return errors.New(`"revision" must be a branch, a tag or a commit`)
	}
	return nil
}

// Wanted lists files of a model. A model need not have the optional ones.
type Wanted struct{ Required, Optional []string }

// all puts a required file at each end: the first tells whether the model exists,
// and a download that was cut short lacks the last.
func (w Wanted) all() []string { return slices.Concat(w.Required[:1], w.Optional, w.Required[1:]) }

// Snapshot is a folder with the files of one commit.
type Snapshot struct{ Folder, Commit string }

// Open returns the cached files, and asks the hub only for what the cache lacks.
// So a branch stays at the commit that was first fetched, until Pull.
func Open(ctx context.Context, repo Repo, wanted Wanted) (Snapshot, error) {
	c, err := newClient(repo)
	if err != nil {
		return Snapshot{}, err
	}
	cached := c.cachedCommit()
	snapshot, err := c.fill(ctx, cached, wanted)
	_, unreachable := errors.AsType[unreachableError](err)
	// Another client, which fetched a whole model, leaves no note of the files that it lacks.
	if unreachable && cached != "" && c.holds(cached, wanted.Required) {
		return c.snapshot(cached), nil
	}
	return snapshot, err
}

// Pull asks the hub which commit the revision is now, and fetches what the cache lacks of that.
func Pull(ctx context.Context, repo Repo, wanted Wanted) (Snapshot, error) {
	c, err := newClient(repo)
	if err != nil {
		return Snapshot{}, err
	}
	if commitPattern.MatchString(c.revision) {
		return c.fill(ctx, c.revision, wanted)
	}
	return c.fill(ctx, "", wanted)
}

// fill fetches a commit's files. Without a commit it takes the revision's.
func (c *client) fill(ctx context.Context, commit string, wanted Wanted) (Snapshot, error) {
	if commit == "" {
		first, err := c.describe(ctx, c.revision, wanted.Required[0])
		if err != nil {
			return Snapshot{}, c.fault(wanted.Required[0], err)
		}
		commit = first.commit
	}
	for _, name := range wanted.all() {
		if err := c.ensure(ctx, commit, name, slices.Contains(wanted.Optional, name)); err != nil {
			return Snapshot{}, c.fault(name, err)
		}
	}
	if c.cachedCommit() != commit {
		if err := folder.Replace(c.path("refs", c.revision), commit); err != nil {
			return Snapshot{}, c.fault("refs", err)
		}
	}
	return c.snapshot(commit), nil
}

func (c *client) ensure(ctx context.Context, commit, name string, optional bool) error {
	absent := c.path(".no_exist", commit, name)
	if c.holds(commit, []string{name}) || optional && exists(absent) {
		return nil
	}
	file, err := c.describe(ctx, commit, name)
	if optional && errors.Is(err, errNotFound) {
		// A cache that cannot be written only costs this request again.
		_ = folder.Replace(absent, "")
		return nil
	}
	if err != nil {
		return err
	}
	if file.commit != commit {
		return errors.New("the hub answered with another commit than the one asked for")
	}
	return c.store(ctx, file)
}

func (c *client) fault(file string, err error) error {
	return fmt.Errorf("%s at %s: %s: %w", c.name, c.revision, file, err)
}

func (c *client) path(parts ...string) string {
	return filepath.Join(c.cache, c.folderName(), filepath.Join(parts...))
}

func (c *client) folderName() string { return "models--" + strings.ReplaceAll(c.name, "/", "--") }

func (c *client) snapshot(commit string) Snapshot {
	return Snapshot{c.path("snapshots", commit), commit}
}

// cachedCommit returns "" if only the hub can tell.
func (c *client) cachedCommit() string {
	if commitPattern.MatchString(c.revision) {
		return c.revision
	}
	ref, _ := os.ReadFile(c.path("refs", c.revision))
	return commitPattern.FindString(strings.TrimSpace(string(ref)))
}

func (c *client) holds(commit string, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !exists(c.path("snapshots", commit, name)) })
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
