package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/hub"
	"github.com/guardrail/guardrail/internal/engine/model/local"
	"github.com/guardrail/guardrail/internal/engine/policy"
)

func newModels() *cobra.Command {
	pull := &cobra.Command{
		Use:   "pull [NAME...]",
		Short: "Download the policy's models, or the named ones, for a machine that will be offline",
		Long: "Download the policy's models, or the ones named as on the hub, into the Hugging Face cache (HF_HOME).\n" +
			"A model without a pinned \"revision\" moves to the hub's newest commit.",
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	file := addPolicyFlag(pull)
	pull.RunE = func(cmd *cobra.Command, names []string) error {
		sources, err := sourcesToPull(cmd, file, names)
		if err != nil {
			return err
		}
		for _, source := range sources {
			if err := pullOne(cmd, source); err != nil {
				return err
			}
		}
		return nil
	}
	cmd := &cobra.Command{
		Use:   "models",
		Short: "Manage the models that run in process",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	cmd.AddCommand(pull)
	return cmd
}

func sourcesToPull(cmd *cobra.Command, flag *policyFlag, names []string) (sources []model.Source, err error) {
	for _, name := range names {
		sources = append(sources, model.Source{Hub: name})
	}
	if len(names) > 0 && !cmd.Flags().Changed("config") {
		return sources, nil
	}
	file, err := flag.file(cmd)
	if err != nil {
		return nil, err
	}
	if file == "" {
		return nil, errors.New("there is no guardrail.toml here; name a policy with -c, or a model")
	}
	declared, err := policy.LoadSources(file)
	for _, name := range slices.Sorted(maps.Keys(declared)) {
		sources = append(sources, declared[name])
	}
	if err == nil && sources == nil {
		cmd.PrintErrln(printable(file), "has no model that runs in process, so there is nothing to pull")
	}
	return sources, err
}

func pullOne(cmd *cobra.Command, source model.Source) error {
	pulled, err := local.Pull(cmd.Context(), source)
	switch {
	case err != nil:
		return err
	case pulled.Hub == "":
		fmt.Fprintln(cmd.OutOrStdout(), printable(source.Path), "needs no download")
	default:
		fmt.Fprintln(cmd.OutOrStdout(), pulled.Hub, "is cached at revision", pulled.Revision)
	}
	return nil
}

// withDownloadProgress shows each large download: as a bar in a terminal, and as one line elsewhere.
// A load fetches one file at a time.
func withDownloadProgress(ctx context.Context, w io.Writer) context.Context {
	const large = 1 << 20
	var current string
	var bar *progressbar.ProgressBar
	return hub.WithProgress(ctx, func(name, file string, done, total int64) {
		size := max(done, total)
		if size < large {
			return
		}
		if title := name + " " + file; title != current {
			current = title
			bar = progressbar.NewOptions64(total,
				progressbar.OptionSetWriter(w), progressbar.OptionSetVisibility(isTerminal(w)), progressbar.OptionSetDescription(file),
				progressbar.OptionShowBytes(true), progressbar.OptionShowCount(), progressbar.OptionSetWidth(24),
				progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
			fmt.Fprintf(w, "guardrail: downloading %s (%s)\n", title, humanize.Bytes(uint64(size)))
		}
		_ = bar.Set64(done)
		if done == total {
			_ = bar.Finish()
		}
	})
}
