package pack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/opencontainers/go-digest"
	oci "github.com/opencontainers/image-spec/specs-go/v1"
	"oras.land/oras-go/v2/content"
	"oras.land/oras-go/v2/errdef"
	"oras.land/oras-go/v2/registry"
	"oras.land/oras-go/v2/registry/remote"
	"oras.land/oras-go/v2/registry/remote/auth"
	"oras.land/oras-go/v2/registry/remote/credentials"
	"oras.land/oras-go/v2/registry/remote/errcode"
	"oras.land/oras-go/v2/registry/remote/retry"

	"github.com/guardrail/guardrail/internal/engine/policy"
)

// requestTime bounds one request with its body, so that a stalled registry ends in an error.
const requestTime = 10 * time.Minute

// Remote is a pack's place in a registry.
type Remote struct {
	// name is the reference as it was given, less any digest.
	name string
	repo *remote.Repository
}

// NewRemote takes HOST/NAME, with :TAG or @DIGEST or both, and uses the user's Docker credentials.
func NewRemote(reference string, plainHTTP bool) (*Remote, error) {
	reference = strings.TrimPrefix(reference, "oci://")
	ref, err := registry.ParseReference(reference)
	namesHost := strings.ContainsAny(ref.Registry, ".:") || ref.Registry == "localhost"
	if err != nil || !namesHost {
		return nil, errors.New("a pack's reference is HOST/NAME:TAG or HOST/NAME@DIGEST, with NAME in lower case, as in registry.example.com/acme/money:1")
	}
	store, err := credentials.NewStoreFromDocker(credentials.StoreOptions{})
	if err != nil {
		return nil, fmt.Errorf("reading Docker's credentials: %w", err)
	}
	client := &auth.Client{
		Client:     &http.Client{Transport: retry.NewTransport(nil), Timeout: requestTime},
		Cache:      auth.NewCache(),
		Credential: credentials.Credential(store),
	}
	client.SetUserAgent("guardrail")
	name, _, _ := strings.Cut(reference, "@")
	repo := &remote.Repository{Reference: ref, Client: client, PlainHTTP: plainHTTP, MaxMetadataBytes: policy.MaxManifestBytes}
	return &Remote{name: name, repo: repo}, nil
}

// Pinned returns a reference that always means p.
func (r *Remote) Pinned(p *Pack) string { return r.name + "@" + p.Digest() }

// Push sends a pack. Its tag moves last, once all the files are there.
func (r *Remote) Push(ctx context.Context, p *Pack) error {
	return r.talk(func() error {
		ctx := auth.AppendRepositoryScope(ctx, r.repo.Reference, auth.ActionPull, auth.ActionPush)
		blobs := [][]byte{oci.DescriptorEmptyJSON.Data}
		for _, name := range p.Names() {
			blobs = append(blobs, p.files[name])
		}
		for _, blob := range blobs {
			if err := r.pushBlob(ctx, blob); err != nil {
				return err
			}
		}
		manifest := content.NewDescriptorFromBytes(oci.MediaTypeImageManifest, p.manifest)
		return r.repo.PushReference(ctx, manifest, bytes.NewReader(p.manifest), r.repo.Reference.ReferenceOrDefault())
	})
}

func (r *Remote) pushBlob(ctx context.Context, data []byte) error {
	blob := content.NewDescriptorFromBytes(fileType, data)
	exists, err := r.repo.Blobs().Exists(ctx, blob)
	if err != nil || exists {
		return err
	}
	return r.repo.Blobs().Push(ctx, blob, bytes.NewReader(data))
}

// Fetch downloads a pack into memory. One past the limits is refused on its manifest alone.
func (r *Remote) Fetch(ctx context.Context) (*Pack, error) {
	p := &Pack{files: map[string][]byte{}}
	err := r.talk(func() (err error) {
		if p.manifest, err = r.fetchManifest(ctx); err != nil {
			return err
		}
		files, err := listFiles(p.manifest)
		if err != nil {
			return err
		}
		for _, file := range files {
			blob := oci.Descriptor{MediaType: fileType, Digest: digest.Digest(file.Digest), Size: file.Size}
			if blob.Digest.Validate() != nil || blob.Digest.Algorithm() != digest.SHA256 {
				return fmt.Errorf("%s: has no SHA-256 digest", file.Name)
			}
			if p.files[file.Name], err = content.FetchAll(ctx, r.repo.Blobs(), blob); err != nil {
				return fmt.Errorf("%s: %w", file.Name, err)
			}
		}
		return p.load()
	})
	return p, err
}

func (r *Remote) fetchManifest(ctx context.Context) ([]byte, error) {
	manifest, body, err := r.repo.FetchReference(ctx, r.repo.Reference.ReferenceOrDefault())
	if err != nil {
		return nil, err
	}
	defer body.Close()
	if manifest.Size > policy.MaxManifestBytes {
		return nil, fmt.Errorf("its manifest is larger than %d MiB", policy.MaxManifestBytes>>20)
	}
	return content.ReadAll(body, manifest)
}

// talk runs an exchange with the registry, and gives its error a place and a remedy.
// As in Docker, a registry on loopback need not speak TLS.
func (r *Remote) talk(exchange func() error) error {
	host := r.repo.Reference.Registry
	err := exchange()
	if errors.Is(err, http.ErrSchemeMismatch) && isLoopback(host) {
		r.repo.PlainHTTP = true
		err = exchange()
	}
	remedy := ""
	switch {
	case err == nil:
		return nil
	case isDenied(err):
		remedy = "; check the name, and sign in with docker login " + host
	case errors.Is(err, http.ErrSchemeMismatch):
		remedy = "; if you trust the network, add --plain-http"
	case errors.Is(err, errdef.ErrNotFound):
		remedy = "; check the name and the tag"
	}
	return fmt.Errorf("%s: %w%s", r.name, err, remedy)
}

func isDenied(err error) bool {
	if response, ok := errors.AsType[*errcode.ErrorResponse](err); ok {
		return response.StatusCode == http.StatusUnauthorized || response.StatusCode == http.StatusForbidden
	}
	return errors.Is(err, auth.ErrBasicCredentialNotFound)
}

func isLoopback(hostPort string) bool {
	host := (&url.URL{Host: hostPort}).Hostname()
	return host == "localhost" || net.ParseIP(host).IsLoopback()
}
