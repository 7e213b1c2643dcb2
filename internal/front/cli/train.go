package cli

import (
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/local"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
	"github.com/guardrail/guardrail/internal/front/train"
)

type trainCommand struct {
	base model.Source
	rows dataset.Options
	out  string
	json bool
}

func newTrain() *cobra.Command {
	// A row without a label is refused by train, in its own words.
	c := &trainCommand{rows: dataset.Options{Unlabelled: true}}
	cmd := &cobra.Command{
		Use:   "train --hub NAME --out FOLDER FILE...",
		Short: "Fit a classifier to your own labelled examples",
		Long: "Fit a classifier to the files that eval reads, over an embedding model that stays as it is.\n" +
			"The folder then serves as a model's \"path\", with label = \"violation\".",
		Example: "  guardrail train --hub sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2 --out abuse labelled.csv",
		RunE:    c.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&c.base.Hub, "hub", "", "the embedding model's `name` on the Hugging Face hub")
	flags.StringVar(&c.base.Revision, "revision", "", "its branch, tag or `commit` (default main)")
	flags.StringVar(&c.base.Path, "path", "", "the embedding model's `folder`, in place of --hub")
	flags.StringVar(&c.out, "out", "", "the `folder` to write the classifier to")
	addRowFlags(cmd, &c.rows)
	flags.BoolVar(&c.json, "json", false, "print the report as JSON")
	return cmd
}

func (c *trainCommand) checkUsage(names []string) error {
	switch {
	case (c.base.Hub == "") == (c.base.Path == ""):
		return errors.New("train needs an embedding model, as either --hub NAME or --path FOLDER; see guardrail train --help")
	case c.base.Revision != "" && c.base.Hub == "":
		return errors.New("--revision needs --hub")
	case c.out == "":
		return errors.New("train needs --out FOLDER")
	case len(names) == 0:
		return errors.New("train needs a FILE of labelled rows; see guardrail train --help")
	case c.rows.Stage != "" && !slices.Contains(abi.Stages(), c.rows.Stage):
		return suggest.Unknown("stage", c.rows.Stage, abi.Stages())
	}
	return nil
}

func (c *trainCommand) run(cmd *cobra.Command, names []string) error {
	if err := c.checkUsage(names); err != nil {
		return err
	}
	examples, err := train.Collect(func(yield func(dataset.Row) bool) { readRows(cmd, names, c.rows, yield) })
	if err != nil {
		return err
	}
	if err := train.Prepare(c.out); err != nil {
		return fmt.Errorf("--out %s: %w", c.out, err)
	}
	base, err := local.Open(cmd.Context(), model.Config{Kind: model.Embedding, Source: c.base})
	if err != nil {
		return err
	}
	advance, finish := showRows(cmd, examples.Len)
	report, err := train.Run(cmd.Context(), base, examples, c.out, advance)
	finish()
	if err != nil {
		return err
	}
	if c.json {
		return printJSON(cmd.OutOrStdout(), report)
	}
	c.print(cmd.OutOrStdout(), report)
	return nil
}

func (c *trainCommand) print(w io.Writer, r *train.Report) {
	fmt.Fprintf(w, "Trained on %d rows, %d of them violations.", r.Rows, r.Violations)
	if r.Skipped > 0 {
		fmt.Fprintf(w, " Left out as blank or repeated: %d.", r.Skipped)
	}
	fmt.Fprintf(w, `

Cross-validated in %d folds:
  suggested threshold  %.2f
  accuracy             %.1f%%
  violations caught    %.1f%%
  false positives      %.1f%%

[models.trained]
kind = "classifier"
path = %q
label = %q

[[input]]
guard = "classify"
config.tiers = [{ model = "trained", block_above = %.2[2]f }]
`, r.Folds, r.Threshold, 100*r.Accuracy, 100*r.Recall, 100*r.FalsePositiveRate, filepath.ToSlash(c.out), local.TrainedLabel)
}
