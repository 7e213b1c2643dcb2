package hub_test

import (
	"context"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/guardrail/guardrail/internal/engine/model/hub"
	"github.com/guardrail/guardrail/internal/testkit/hubtest"
)

const weightsFile = "model.safetensors"

var (
	repo    = hub.Repo{Name: hubtest.Name}
	wanted  = hub.Wanted{Required: []string{"config.json", weightsFile}, Optional: []string{"vocab.txt", "pool/config.json"}}
	weights = strings.Repeat("0123456789", 10_000)
)

func files(weights string) fstest.MapFS {
	return fstest.MapFS{"config.json": {Data: []byte("{}")}, "pool/config.json": {Data: []byte("[]")}, weightsFile: {Data: []byte(weights)}}
}

func published(t *testing.T) (*hubtest.Hub, string) {
	h := hubtest.New(t)
	return h, h.Publish(files(weights))
}

func wantWeights(t *testing.T, r hub.Repo, want string) hub.Snapshot {
	t.Helper()
	s, err := hub.Open(t.Context(), r, wanted)
	got, _ := os.ReadFile(filepath.Join(s.Folder, weightsFile))
	if err != nil || string(got) != want {
		t.Errorf("got %d bytes and %v, want %d", len(got), err, len(want))
	}
	return s
}

func wantFault(t *testing.T, r hub.Repo, want string) {
	t.Helper()
	if _, err := hub.Open(t.Context(), r, wanted); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%v: got %v, want %q", r, err, want)
	}
}

func TestFilesLandInTheStandardCacheAndAreFetchedOnce(t *testing.T) {
	h, commit := published(t)
	s := wantWeights(t, repo, weights)
	root := filepath.Join(h.Cache, "models--acme--tiny")
	if s.Commit != commit || s.Folder != filepath.Join(root, "snapshots", commit) {
		t.Errorf("got %+v", s)
	}
	for name, want := range map[string]string{
		"refs/main": commit, ".no_exist/" + commit + "/vocab.txt": "", "snapshots/" + commit + "/pool/config.json": "[]",
	} {
		if got, err := os.ReadFile(filepath.Join(root, name)); err != nil || string(got) != want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
	h.Requests()
	wantWeights(t, repo, weights)
	if n := len(h.Requests()); n > 0 {
		t.Errorf("a cached model took %d requests", n)
	}
}

func TestABranchMovesOnlyWithPullAndACommitNever(t *testing.T) {
	h, first := published(t)
	wantWeights(t, repo, weights)
	h.Publish(files("newer"))
	wantWeights(t, repo, weights)
	if _, err := hub.Pull(t.Context(), repo, wanted); err != nil {
		t.Fatal(err)
	}
	wantWeights(t, repo, "newer")
	wantWeights(t, hub.Repo{Name: hubtest.Name, Revision: first}, weights)
}

func breakOff(w http.ResponseWriter, content []byte, after int) {
	w.Header().Set("Content-Length", strconv.Itoa(len(content)))
	_, _ = w.Write(content[:after])
	w.(http.Flusher).Flush()
}

func TestABrokenDownloadResumesInALaterRun(t *testing.T) {
	h, _ := published(t)
	var mended atomic.Bool
	h.Store = func(w http.ResponseWriter, r *http.Request, content []byte) {
		switch {
		case mended.Load():
			hubtest.Serve(w, r, content)
		case r.Header.Get("Range") == "":
			breakOff(w, content, 30_000)
		default:
			w.WriteHeader(http.StatusBadGateway)
		}
	}
	wantFault(t, repo, "model.safetensors: the download broke off")
	mended.Store(true)
	var last [2]int64
	ctx := hub.WithProgress(t.Context(), func(_, _ string, done, total int64) { last = [2]int64{done, total} })
	if _, err := hub.Open(ctx, repo, wanted); err != nil || last != [2]int64{100_000, 100_000} {
		t.Errorf("progress ended at %v: %v", last, err)
	}
	requests := h.Requests()
	if got := requests[len(requests)-1].Header.Get("Range"); got != "bytes=30000-" {
		t.Errorf("asked for the range %q", got)
	}
	wantWeights(t, repo, weights)
}

func TestAStalledDownloadStartsAgainWhereRangesAreIgnored(t *testing.T) {
	h, _ := published(t)
	t.Setenv("HF_HUB_DOWNLOAD_TIMEOUT", "0.5")
	h.Store = func(w http.ResponseWriter, r *http.Request, content []byte) {
		if r.Header.Get("Range") != "" {
			_, _ = w.Write(content)
			return
		}
		breakOff(w, content, 30_000)
		<-r.Context().Done()
	}
	wantWeights(t, repo, weights)
}

func TestADownloadWithAWrongChecksumIsDropped(t *testing.T) {
	h, _ := published(t)
	var mended atomic.Bool
	h.Store = func(w http.ResponseWriter, r *http.Request, content []byte) {
		if !mended.Load() {
			content[5] = 'x'
		}
		hubtest.Serve(w, r, content)
	}
	wantFault(t, repo, "does not match its checksum")
	mended.Store(true)
	wantWeights(t, repo, weights)
}

func TestLoadsAtOnceShareOneDownload(t *testing.T) {
	h, _ := published(t)
	var downloads atomic.Int32
	h.Store = func(w http.ResponseWriter, r *http.Request, content []byte) {
		downloads.Add(1)
		hubtest.Serve(w, r, content)
	}
	var loads sync.WaitGroup
	for range 4 {
		loads.Go(func() { wantWeights(t, repo, weights) })
	}
	loads.Wait()
	if downloads.Load() != 1 {
		t.Errorf("%d downloads", downloads.Load())
	}
}

func TestTheTokenGoesOnlyToTheHub(t *testing.T) {
	h, _ := published(t)
	t.Setenv("HF_TOKEN", "mine")
	wantWeights(t, repo, weights)
	for _, r := range h.Requests() {
		toHub := strings.HasSuffix(os.Getenv("HF_ENDPOINT"), r.Host)
		if sent := r.Header.Get("Authorization") == "Bearer mine"; sent != toHub {
			t.Errorf("%s%s: token sent: %v", r.Host, r.URL, sent)
		}
	}
}

func TestOfflineUsesACacheThatAnotherClientFilled(t *testing.T) {
	h, _ := published(t)
	t.Setenv("HF_HUB_OFFLINE", "1")
	wantFault(t, repo, "run guardrail models pull")
	if len(h.Requests()) > 0 {
		t.Error("the hub was asked")
	}
	t.Setenv("HF_HUB_OFFLINE", "0")
	wantWeights(t, repo, weights)
	if err := os.RemoveAll(filepath.Join(h.Cache, "models--acme--tiny", ".no_exist")); err != nil {
		t.Fatal(err)
	}
	t.Setenv("HF_HUB_OFFLINE", "True")
	wantWeights(t, repo, weights)
}

func TestFaultsNameTheirCause(t *testing.T) {
	h, _ := published(t)
	h.Publish(fstest.MapFS{"config.json": {}})
	for r, want := range map[hub.Repo]string{
		repo:                                      "acme/tiny at main: model.safetensors: the hub has no such",
		{Name: "acme/other"}:                      "acme/other at main: config.json: the hub has no such",
		{Name: hubtest.Name, Revision: "v9"}:      "at v9: config.json: the hub has no such",
		{Name: "../../etc"}:                       `"hub" must be`,
		{Name: "https://example.org/acme/tiny"}:   `"hub" must be`,
		{Name: hubtest.Name, Revision: "a/../.."}: `"revision" must be`,
	} {
		wantFault(t, r, want)
	}
}

func TestADownloadCanBeCancelled(t *testing.T) {
	h, _ := published(t)
	ctx, cancel := context.WithCancel(t.Context())
	h.Store = func(_ http.ResponseWriter, r *http.Request, _ []byte) {
		cancel()
		<-r.Context().Done()
	}
	if _, err := hub.Open(ctx, repo, wanted); err == nil || !strings.Contains(err.Error(), "canceled") {
		t.Errorf("got %v", err)
	}
}
