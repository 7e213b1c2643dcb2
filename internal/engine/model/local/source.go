package local

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/encoder"
	"github.com/guardrail/guardrail/internal/engine/model/folder"
	"github.com/guardrail/guardrail/internal/engine/model/hub"
	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

var (
	encoderFiles = []string{encoder.ConfigFile, encoder.WeightsFile}
	wanted       = hub.Wanted{Required: encoderFiles, Optional: slices.Concat(tokenizer.Files, embeddingFiles)}
)

// A place holds the files of an encoder.
type place struct {
	source model.Source
	files  fs.FS
	// folder is "" for files that are not the operating system's.
	folder string
}

func (p place) fault(err error) error {
	return fmt.Errorf("%s: %w", cmp.Or(p.source.Hub, p.source.Path), err)
}

// A fetcher is hub.Open or hub.Pull.
type fetcher func(context.Context, hub.Repo, hub.Wanted) (hub.Snapshot, error)

// Pull brings the hub's cache up to date with what a source needs, and returns where its encoder is.
func Pull(ctx context.Context, source model.Source) (model.Source, error) {
	at, _, err := locate(ctx, source, hub.Pull)
	return at.source, err
}

// locate finds a source's encoder. For a folder that guardrail train wrote, that is the one it was trained over.
func locate(ctx context.Context, source model.Source, fetch fetcher) (place, *Trained, error) {
	at, err := find(ctx, source, fetch)
	if err != nil || !folder.Has(at.files, model.TrainedFile) {
		return at, nil, err
	}
	trained, err := readTrained(at.files)
	if err != nil {
		return at, nil, at.fault(err)
	}
	base := trained.Base
	base.Files = source.Files
	switch {
	case base.Path == "":
	case base.Files != nil:
		base.Path = path.Join(source.Path, base.Path)
	case !filepath.IsAbs(base.Path):
		base.Path = filepath.Join(at.folder, base.Path)
	}
	at, err = find(ctx, base, fetch)
	return at, trained, err
}

func find(ctx context.Context, source model.Source, fetch fetcher) (at place, err error) {
	at = place{source: source}
	switch {
	case source.Hub != "":
		snapshot, err := fetch(ctx, hub.Repo{Name: source.Hub, Revision: source.Revision}, wanted)
		at.source.Revision = snapshot.Commit
		at.folder, at.files = snapshot.Folder, os.DirFS(snapshot.Folder)
		return at, err
	case source.Files != nil:
		at.files, err = fs.Sub(source.Files, source.Path)
	default:
		at.folder, err = filepath.Abs(source.Path)
		at.files = os.DirFS(at.folder)
	}
	if err != nil {
		return at, at.fault(err)
	}
	if !folder.Has(at.files, encoder.ConfigFile) && !folder.Has(at.files, model.TrainedFile) {
		return at, at.fault(errors.New("it is not a folder with a model's config.json, or one that guardrail train wrote"))
	}
	return at, nil
}
