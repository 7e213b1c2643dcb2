// Package train fits a classifier to labelled rows, over an embedding model that stays as it is.
package train

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/encoder"
	"github.com/guardrail/guardrail/internal/engine/model/folder"
	"github.com/guardrail/guardrail/internal/engine/model/local"
)

// Report says what was trained, and how well it did in cross-validation at the suggested threshold.
type Report struct {
	Rows       int `json:"rows"`
	Violations int `json:"violations"`
	Skipped    int `json:"skipped"`
	Folds      int `json:"folds"`
	Figures
}

// Prepare makes the folder that Run will write to, so that a mistake shows before the work.
func Prepare(out string) error {
	if folder.Has(os.DirFS(out), encoder.ConfigFile) {
		return errors.New("it holds a model, which the classifier would hide; name another folder")
	}
	return os.MkdirAll(out, 0o777)
}

// Run writes a classifier to the folder out. It calls progress for each text, from several goroutines.
func Run(ctx context.Context, base *local.Model, examples *Examples, out string, progress func()) (*Report, error) {
	samples, err := embed(ctx, base, examples, progress)
	if err != nil {
		return nil, err
	}
	penalty, scores, err := choosePenalty(samples)
	if err != nil {
		return nil, err
	}
	trained, err := base.NewTrained(ctx)
	if err != nil {
		return nil, err
	}
	if err := fit(trained, samples, penalty); err != nil {
		return nil, err
	}
	report := &Report{Rows: len(samples), Skipped: examples.skipped, Folds: folds, Figures: suggest(samples, scores)}
	for _, s := range samples {
		if s.violation {
			report.Violations++
		}
	}
	return report, write(trained, out)
}

func embed(ctx context.Context, base *local.Model, examples *Examples, progress func()) ([]sample, error) {
	samples := make([]sample, examples.Len())
	err := base.EmbedWindows(ctx, examples.texts, func(i int, windows [][]float32) error {
		whole, err := local.Direction(windows)
		samples[i] = sample{violation: examples.violations[i], windows: windows}
		for _, x := range whole {
			samples[i].whole = append(samples[i].whole, float64(x))
		}
		progress()
		return err
	})
	return samples, err
}

// write replaces the file in one step, since a server may be watching it.
func write(t *local.Trained, out string) error {
	if t.Base.Path != "" {
		from, fromErr := filepath.Abs(out)
		to, toErr := filepath.Abs(t.Base.Path)
		relative, err := filepath.Rel(from, to)
		if err := cmp.Or(fromErr, toErr, err); err != nil {
			return fmt.Errorf("the base model must be within reach of the classifier's folder: %w", err)
		}
		t.Base.Path = filepath.ToSlash(relative)
	}
	data, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return folder.Replace(filepath.Join(out, model.TrainedFile), string(data)+"\n")
}
