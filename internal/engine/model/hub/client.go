package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	defaultTimeout = 10 * time.Second
	maxRedirects   = 10
	maxFileBytes   = 8 << 30
)

type client struct {
	name, revision  string
	cache, endpoint string
	token           string
	offline         bool
	// describeTimeout bounds a request for a file's checksum, and stallTimeout a pause in a download.
	describeTimeout, stallTimeout time.Duration
}

func newClient(repo Repo) (*client, error) {
	if err := repo.Check(); err != nil {
		return nil, err
	}
	home := cmp.Or(pathVariable("HF_HOME"), within(pathVariable("XDG_CACHE_HOME"), "huggingface"), expand("~/.cache/huggingface"))
	saved, _ := os.ReadFile(cmp.Or(pathVariable("HF_TOKEN_PATH"), within(home, "token")))
	c := &client{
		name:            repo.Name,
		revision:        cmp.Or(repo.Revision, "main"),
		cache:           cmp.Or(pathVariable("HF_HUB_CACHE"), pathVariable("HUGGINGFACE_HUB_CACHE"), within(home, "hub")),
		endpoint:        strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"),
		token:           strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved))),
		offline:         slices.Contains([]string{"1", "on", "yes", "true"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))),
		describeTimeout: seconds("HF_HUB_ETAG_TIMEOUT"),
		stallTimeout:    seconds("HF_HUB_DOWNLOAD_TIMEOUT"),
	}
	if c.cache == "" {
		return nil, errors.New("there is no home folder for the hub's cache; set HF_HOME")
	}
	return c, nil
}

func pathVariable(name string) string { return expand(os.Getenv(name)) }

// expand returns "" for a path under a home folder that is not known.
func expand(path string) string {
	rest, underHome := strings.CutPrefix(path, "~/")
	if !underHome {
		return path
	}
	home, _ := os.UserHomeDir()
	return within(home, rest)
}

func within(parent, name string) string {
	if parent == "" {
		return ""
	}
	return filepath.Join(parent, name)
}

func seconds(variable string) time.Duration {
	d, err := time.ParseDuration(os.Getenv(variable) + "s")
	if err != nil || d <= 0 {
		return defaultTimeout
	}
	return d
}

var errNotFound = errors.New("the hub has no such model, revision or file")

// An unreachableError is a fault that says nothing of the model.
type unreachableError struct{ error }

// A remoteFile is what the hub says of a file. Its size is -1 if it does not say.
type remoteFile struct {
	name, commit, checksum string
	size                   int64
}

// A small file's checksum is git's SHA-1, and a large one's is SHA-256.
var checksumPattern = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

func (c *client) describe(ctx context.Context, revision, name string) (remoteFile, error) {
	ctx, cancel := context.WithTimeout(ctx, c.describeTimeout)
	defer cancel()
	resp, err := c.request(ctx, http.MethodHead, revision, name, 0)
	if err != nil {
		return remoteFile{}, err
	}
	defer resp.Body.Close()
	tag := cmp.Or(resp.Header.Get("X-Linked-Etag"), resp.Header.Get("Etag"))
	file := remoteFile{name, resp.Header.Get("X-Repo-Commit"), strings.Trim(strings.TrimPrefix(tag, "W/"), `"`), -1}
	if size, err := strconv.ParseInt(resp.Header.Get("X-Linked-Size"), 10, 64); err == nil {
		file.size = size
	} else if resp.StatusCode == http.StatusOK {
		file.size = resp.ContentLength
	}
	if !commitPattern.MatchString(file.commit) || !checksumPattern.MatchString(file.checksum) {
		return file, unreachableError{errors.New("the answer has no commit or checksum; check HF_ENDPOINT and any proxy")}
	}
	if file.size > maxFileBytes {
		return file, fmt.Errorf("it is larger than %s", humanize.IBytes(maxFileBytes))
	}
	return file, nil
}

// request asks for a file from the given byte on.
func (c *client) request(ctx context.Context, method, revision, name string, from int64) (*http.Response, error) {
	if c.offline {
		return nil, unreachableError{errors.New("it is not in the cache, and HF_HUB_OFFLINE is set; run guardrail models pull while online")}
	}
	address := c.endpoint + "/" + c.name + "/resolve/" + url.PathEscape(revision) + "/" + name
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, errors.New("HF_ENDPOINT is not an address")
	}
	req.Header.Set("Accept-Encoding", "identity")
	if c.token != "" {
		req.Header.Set("Authorization", "Bearer "+c.token)
	}
	if from > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	resp, err := (&http.Client{CheckRedirect: follow}).Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		// The address that failed may be a signed one.
		return nil, unreachableError{fmt.Errorf("cannot reach the hub (%w); set HF_ENDPOINT to a mirror, "+
			"or fill the cache with guardrail models pull", failed.Err)}
	}
	if err != nil {
		return nil, err
	}
	if err := refusal(resp.StatusCode); err != nil {
		resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// follow keeps the token from other hosts. A large file's checksum is in the redirect to its storage.
func follow(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return errors.New("too many redirects")
	}
	if next.Method == http.MethodHead && next.Response.Header.Get("X-Linked-Etag") != "" {
		return http.ErrUseLastResponse
	}
	if first := via[0].URL; next.URL.Host != first.Host || next.URL.Scheme != first.Scheme {
		next.Header.Del("Authorization")
	}
	return nil
}

func refusal(status int) error {
	switch {
	case status < http.StatusBadRequest:
		return nil
	case status == http.StatusNotFound:
		return errNotFound
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return unreachableError{fmt.Errorf("the hub refused it (%d); check the name, "+
			"and for a gated or private model accept its terms and set HF_TOKEN", status)}
	}
	return unreachableError{fmt.Errorf("the hub answered %d; try again later", status)}
}
