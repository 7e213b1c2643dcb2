// Package hubtest stands in for the Hugging Face hub.
package hubtest

import (
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Name is the one model that a Hub has.
const Name = "acme/tiny"

// Hub serves small files itself, and weights from a storage host, as the real one does.
type Hub struct {
	// Cache is the folder that downloads go to.
	Cache string
	// Store, if set, answers in place of the storage host.
	Store func(w http.ResponseWriter, r *http.Request, content []byte)

	storage   *httptest.Server
	mu        sync.Mutex
	revisions map[string]revision
	requests  []*http.Request
}

type revision struct {
	commit string
	files  fs.FS
}

// New starts a hub, and points the test's environment at it and at an empty cache.
func New(t *testing.T) *Hub {
	t.Helper()
	home := t.TempDir()
	h := &Hub{Cache: home + "/hub", revisions: map[string]revision{}}
	front := httptest.NewServer(http.HandlerFunc(h.resolve))
	h.storage = httptest.NewServer(http.HandlerFunc(h.store))
	t.Cleanup(front.Close)
	t.Cleanup(h.storage.Close)
	for _, name := range []string{"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE", "HF_TOKEN", "HF_TOKEN_PATH", "HF_HUB_OFFLINE"} {
		t.Setenv(name, "")
	}
	t.Setenv("HF_HOME", home)
	t.Setenv("HF_ENDPOINT", front.URL)
	return h
}

// Publish makes the files a new commit on main, and returns that.
func (h *Hub) Publish(files fs.FS) string {
	h.mu.Lock()
	defer h.mu.Unlock()
	r := revision{fmt.Sprintf("%040x", len(h.revisions)+1), files}
	h.revisions["main"], h.revisions[r.commit] = r, r
	return r.commit
}

// Requests returns those that came since the last call.
func (h *Hub) Requests() []*http.Request {
	h.mu.Lock()
	defer h.mu.Unlock()
	all := h.requests
	h.requests = nil
	return all
}

func (h *Hub) find(r *http.Request) (commit string, content []byte, found bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.requests = append(h.requests, r)
	name, file, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"+Name+"/resolve/"), "/")
	at, found := h.revisions[name]
	if !found {
		return "", nil, false
	}
	content, err := fs.ReadFile(at.files, file)
	return at.commit, content, err == nil
}

func (h *Hub) resolve(w http.ResponseWriter, r *http.Request) {
	commit, content, found := h.find(r)
	if !found {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("X-Repo-Commit", commit)
	if path.Ext(r.URL.Path) == ".safetensors" {
		w.Header().Set("X-Linked-Etag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
		w.Header().Set("X-Linked-Size", strconv.Itoa(len(content)))
		http.Redirect(w, r, h.storage.URL+r.URL.Path, http.StatusFound)
		return
	}
	w.Header().Set("Etag", fmt.Sprintf(`"%x"`, sha1.Sum(fmt.Appendf(nil, "blob %d\x00%s", len(content), content))))
	Serve(w, r, content)
}

func (h *Hub) store(w http.ResponseWriter, r *http.Request) {
	_, content, _ := h.find(r)
	if h.Store != nil {
		h.Store(w, r, content)
		return
	}
	Serve(w, r, content)
}

// Serve answers with the content, or the range of it that was asked for.
func Serve(w http.ResponseWriter, r *http.Request, content []byte) {
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
}
