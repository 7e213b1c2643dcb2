package policy

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"strings"
)

// The layout and limits of a pack that a registry keeps.
const (
	// PackType is the OCI artifact type, which ends in the layout's version.
	PackType   = packFamily + "v1"
	packFamily = "application/vnd.guardrail.pack."
	// PackEntry is the file that lists a pack's guards.
	PackEntry = "pack.toml"
	// PackManifest is the copy of the OCI manifest in a pulled pack's folder. A policy pins its digest.
	PackManifest = "pack.manifest.json"

	MaxManifestBytes = 1 << 20
	MaxPackBytes     = 128 << 20
	maxPackFiles     = 256
)

// PackFile is a layer of a pack's manifest.
type PackFile struct {
	Name, Digest string
	Size         int64
}

// DigestOf returns a digest as OCI writes it.
func DigestOf(data []byte) string { return fmt.Sprintf("sha256:%x", sha256.Sum256(data)) }

// ParseManifest returns the files of a pack, which are inside its folder and within the limits.
func ParseManifest(data []byte) ([]PackFile, error) {
	var manifest struct {
		ArtifactType string
		Layers       []struct {
			Digest      string
			Size        int64
			Annotations map[string]string
		}
	}
	err := json.Unmarshal(data, &manifest)
	switch {
	case err != nil || !strings.HasPrefix(manifest.ArtifactType, packFamily):
		return nil, errors.New("is not a guardrail pack; guardrail pack push makes one")
	case manifest.ArtifactType != PackType:
		return nil, fmt.Errorf("has the layout %q, and this release reads %s; upgrade guardrail", manifest.ArtifactType, PackType)
	case len(manifest.Layers) > maxPackFiles:
		return nil, fmt.Errorf("has %d files, and a pack can have %d", len(manifest.Layers), maxPackFiles)
	}
	var files []PackFile
	room := int64(MaxPackBytes)
	for _, layer := range manifest.Layers {
		name := layer.Annotations["org.opencontainers.image.title"]
		if !fs.ValidPath(name) || strings.ContainsAny(name, `\:`) {
			return nil, fmt.Errorf("the file %q is outside the pack's folder", name)
		}
		if layer.Size < 0 || layer.Size > room {
			return nil, fmt.Errorf("is larger than the %d MiB that a pack can be", MaxPackBytes>>20)
		}
		room -= layer.Size
		files = append(files, PackFile{Name: name, Digest: layer.Digest, Size: layer.Size})
	}
	return files, nil
}
