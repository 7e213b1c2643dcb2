package pack_test

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"log"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/registry/remote"

	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/front/cli/pack"
)

type files = map[string]string

const (
	ownPolicy = "# mine\n[[input]]\nguard = 'pii'\n"
	wordsPack = "[[input]]\nguard = 'keywords'\nconfig.words = 'lists/词.txt'\n"
)

func words(word string) files { return files{"pack.toml": wordsPack, "lists/词.txt": word} }

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Fatalf("got %v, want an error with %q", err, want)
	}
}

func folder(t *testing.T, all files) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range all {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o644))
	}
	return dir
}

// snapshot returns everything under dir, folders included.
func snapshot(t *testing.T, dir string) files {
	t.Helper()
	all := files{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		all[name] = string(data)
		return err
	}))
	return all
}

// serve starts a registry, behind gate if there is one, and returns its address.
func serve(t *testing.T, gate func(http.ResponseWriter, *http.Request) bool) string {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	handler := registry.New(registry.Logger(log.New(io.Discard, "", 0)))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if gate == nil || gate(w, r) {
			handler.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func push(t *testing.T, all files, reference string) error {
	t.Helper()
	r, err := pack.NewRemote(reference, false)
	must(t, err)
	p, err := pack.Read(folder(t, all))
	if err != nil {
		return err
	}
	return r.Push(t.Context(), p)
}

func pull(t *testing.T, reference, dir string) error {
	t.Helper()
	r, err := pack.NewRemote(reference, false)
	must(t, err)
	p, err := r.Fetch(t.Context())
	if err != nil {
		return err
	}
	_, err = pack.Target{Policy: filepath.Join(dir, "guardrail.toml")}.Install(p, r)
	return err
}

func load(dir string) (*policy.Policy, error) {
	return policy.Load(nil, filepath.Join(dir, "guardrail.toml"), nil)
}

func wantRefusedPull(t *testing.T, reference, dir, want string) {
	t.Helper()
	before := snapshot(t, dir)
	wantError(t, pull(t, reference, dir), want)
	if after := snapshot(t, dir); !maps.Equal(before, after) {
		t.Errorf("a failed pull left %q", after)
	}
}

func TestOnlyWhatThePackNamesIsPublished(t *testing.T) {
	all := words("a")
	all[".env"], all["notes.txt"], all["LICENSE"] = "x", "x", "x"
	p, err := pack.Read(folder(t, all))
	must(t, err)
	if !slices.Equal(p.Names(), []string{"LICENSE", "lists/词.txt", "pack.toml"}) {
		t.Error(p.Names())
	}
}

func TestAPullUpdatesThePackAndItsPin(t *testing.T) {
	reference, dir := serve(t, nil)+"/acme/words", folder(t, files{"guardrail.toml": ownPolicy})
	for _, word := range []string{"first", "second", "second"} {
		must(t, push(t, words(word), reference))
		must(t, pull(t, reference, dir))
		p, err := load(dir)
		must(t, err)
		if len(p.Guards) != 2 || !strings.Contains(string(p.Guards[1].Config), word) {
			t.Fatalf("the policy lacks %q: %v", word, p.Guards)
		}
	}
}

func TestAChangedFileFailsTheLoadUntilThePinIsPulled(t *testing.T) {
	reference, dir := serve(t, nil)+"/words:1", folder(t, files{"guardrail.toml": ownPolicy})
	must(t, push(t, words("a"), reference))
	must(t, pull(t, reference, dir))
	pulled := snapshot(t, dir)
	must(t, push(t, words("the tag has moved"), reference))
	for _, name := range []string{"pack.toml", "lists/词.txt", policy.PackManifest} {
		must(t, os.WriteFile(filepath.Join(dir, "packs/words", name), []byte(pulled["packs/words/"+name]+"\n"), 0o644))
		_, err := load(dir)
		wantError(t, err, filepath.FromSlash(name)+" has changed")
		_, pinned, _ := strings.Cut(err.Error(), "guardrail pack pull ")
		must(t, pull(t, strings.Fields(pinned)[0], dir))
		if !maps.Equal(snapshot(t, dir), pulled) {
			t.Errorf("%s was not restored", name)
		}
	}
}

func TestDockersCredentialsAreUsed(t *testing.T) {
	host := serve(t, func(w http.ResponseWriter, r *http.Request) bool {
		user, password, _ := r.BasicAuth()
		if user == "ann" && password == "right" {
			return true
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
		return false
	})
	login := func(password string) {
		auth := base64.StdEncoding.EncodeToString([]byte("ann:" + password))
		t.Setenv("DOCKER_CONFIG", folder(t, files{"config.json": fmt.Sprintf(`{"auths":{%q:{"auth":%q}}}`, host, auth)}))
	}
	dir := folder(t, files{"guardrail.toml": ownPolicy})
	wantError(t, push(t, words("a"), host+"/words"), "docker login "+host)
	login("wrong")
	wantRefusedPull(t, host+"/words", dir, "docker login "+host)
	login("right")
	must(t, push(t, words("a"), host+"/words"))
	must(t, pull(t, host+"/words", dir))
}

// forge returns a manifest that push would refuse to make.
func forge(t *testing.T, all files, change func(*oci.Manifest)) []byte {
	t.Helper()
	m := oci.Manifest{MediaType: oci.MediaTypeImageManifest, ArtifactType: policy.PackType, Config: oci.DescriptorEmptyJSON}
	m.SchemaVersion = 2
	for name, text := range all {
		layer := content.NewDescriptorFromBytes("text/plain", []byte(text))
		layer.Annotations = map[string]string{oci.AnnotationTitle: name}
		m.Layers = append(m.Layers, layer)
	}
	if change != nil {
		change(&m)
	}
	data, err := json.Marshal(m)
	must(t, err)
	return data
}

func TestAFaultyPackIsRefusedAndLeavesNothing(t *testing.T) {
	host := serve(t, nil)
	extra := func(name string) files { return files{"pack.toml": ownPolicy, name: "x"} }
	naming := func(name string) files {
		return files{"pack.toml": strings.Replace(wordsPack, "lists/词.txt", name, 1), "a.txt": "x"}
	}
	for i, c := range []struct {
		files  files
		change func(*oci.Manifest)
		want   string
	}{
		{files: extra("../../guardrail.toml"), want: "outside"},
		{files: extra("/a"), want: "outside"},
		{files: extra(`..\a`), want: "outside"},
		{files: extra(".git/config"), want: "hidden"},
		{files: extra("NUL.txt"), want: "every system"},
		{files: extra(strings.Repeat("a/", 200) + "a"), want: "255 bytes"},
		{files: extra("PACK.toml"), want: "overwrite"},
		{files: extra(policy.PackManifest), want: "overwrite"},
		{files: files{"pack.toml": ownPolicy, "a": "x", "a/b": "x"}, want: "also a folder"},
		{files: naming("../../guardrail.toml"), want: "can read no others"},
		{files: naming("/a.txt"), want: "can read no others"},
		{files: files{"pack.toml": "[store]\nurl = 'memory'"}, want: "cannot set [store]"},
		{files: files{"pack.toml": ownPolicy + "grant = ['model:judge']"}, want: "declare [models.judge]"},
		{extra("a"), func(m *oci.Manifest) { m.Layers[0].Size = 1 << 40 }, "128 MiB"},
		{extra("a"), func(m *oci.Manifest) { m.Layers = slices.Repeat(m.Layers, 129) }, "can have 256"},
		{extra("a"), func(m *oci.Manifest) { m.Layers[1].Digest = oci.DescriptorEmptyJSON.Digest }, "not found"},
		{extra("a"), func(m *oci.Manifest) { m.Layers[1].Digest = "md5:0" }, "no SHA-256"},
		{extra("a"), func(m *oci.Manifest) { m.ArtifactType = "" }, "not a guardrail pack"},
		{extra("a"), func(m *oci.Manifest) { m.ArtifactType += "0" }, "upgrade guardrail"},
	} {
		t.Run(c.want, func(t *testing.T) {
			reference := fmt.Sprintf("%s/faulty%d:1", host, i)
			repo, err := remote.NewRepository(reference)
			must(t, err)
			repo.PlainHTTP = true
			for _, text := range c.files {
				must(t, repo.Push(t.Context(), content.NewDescriptorFromBytes("text/plain", []byte(text)), strings.NewReader(text)))
			}
			data := forge(t, c.files, c.change)
			must(t, repo.PushReference(t.Context(), content.NewDescriptorFromBytes(oci.MediaTypeImageManifest, data), bytes.NewReader(data), "1"))
			wantRefusedPull(t, reference, folder(t, files{"guardrail.toml": ownPolicy}), c.want)
		})
	}
}

func TestAPinnedPackReadsOnlyItsOwnFiles(t *testing.T) {
	for _, name := range []string{"../outside.txt", "unlisted.txt"} {
		text := strings.Replace(wordsPack, "lists/词.txt", name, 1)
		manifest := forge(t, files{"pack.toml": text}, nil)
		_, err := load(folder(t, files{
			"guardrail.toml": fmt.Sprintf("include = [{ pack = 'p', digest = %q }]", policy.DigestOf(manifest)),
			"outside.txt":    "x", "p/unlisted.txt": "x", "p/pack.toml": text, "p/" + policy.PackManifest: string(manifest),
		}))
		wantError(t, err, "can read no others")
	}
}

func TestAPullLosesNothingOfTheUsers(t *testing.T) {
	host, dir := serve(t, nil), folder(t, files{"guardrail.toml": ownPolicy})
	must(t, push(t, words("a"), host+"/ann/words"))
	must(t, push(t, words("b"), host+"/bob/words"))
	must(t, pull(t, host+"/ann/words", dir))
	wantRefusedPull(t, host+"/bob/words", dir, "--name")
	must(t, os.WriteFile(filepath.Join(dir, "packs/words/mine.txt"), nil, 0o644))
	wantRefusedPull(t, host+"/ann/words", dir, "mine.txt did not come from a pull")
}

func TestThePackIsPutBackIfThePolicyCannotBeWritten(t *testing.T) {
	reference, dir := serve(t, nil)+"/words", folder(t, files{"guardrail.toml": ownPolicy})
	must(t, push(t, words("a"), reference))
	must(t, pull(t, reference, dir))
	must(t, push(t, words("b"), reference))
	before := snapshot(t, dir)
	r, err := pack.NewRemote(reference, false)
	must(t, err)
	p, err := r.Fetch(t.Context())
	must(t, err)
	// The name fits in a folder, but that of its draft does not.
	_, err = pack.Target{Policy: filepath.Join(dir, strings.Repeat("a", 254)), Fallback: []byte(ownPolicy)}.Install(p, r)
	if err == nil || !maps.Equal(before, snapshot(t, dir)) {
		t.Errorf("%v: %q", err, snapshot(t, dir))
	}
}
