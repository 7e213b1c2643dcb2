package cli

import (
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/front/cli/pack"
)

func newPack() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "pack",
		Short: "Keep packs of guards in an OCI registry, with Docker's credentials",
		Args:  cobra.NoArgs,
		RunE:  func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	plainHTTP := cmd.PersistentFlags().Bool("plain-http", false, "reach the registry without TLS")
	cmd.AddCommand(newPackPush(plainHTTP), newPackPull(plainHTTP))
	return cmd
}

func newPackPush(plainHTTP *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "push FOLDER HOST/NAME[:TAG]",
		Short:   "Send a folder's pack.toml and the files that it names to a registry",
		Example: "  guardrail pack push ./money registry.example.com/acme/money:1",
		Args:    cobra.ExactArgs(2),
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		remote, err := pack.NewRemote(args[1], *plainHTTP)
		if err != nil {
			return err
		}
		dir := args[0]
		if filepath.Base(dir) == policy.PackEntry {
			dir = filepath.Dir(dir)
		}
		p, err := pack.Read(dir)
		if err == nil {
			_, err = tryPack(cmd, p)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		if err := remote.Push(cmd.Context(), p); err != nil {
			return err
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "pushed %s\n  %s\n", remote.Pinned(p), strings.Join(p.Names(), "\n  "))
		return err
	}
	return cmd
}

func newPackPull(plainHTTP *bool) *cobra.Command {
	cmd := &cobra.Command{
		Use:               "pull HOST/NAME[:TAG][@DIGEST]",
		Short:             "Print what a pack may do, write it beside the policy, and pin it there",
		Example:           "  guardrail pack pull registry.example.com/acme/money:1",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	config := addPolicyFlag(cmd)
	name := cmd.Flags().String("name", "", "the pack's `folder` under packs (default the last part of NAME)")
	dryRun := cmd.Flags().Bool("dry-run", false, "print what the pack may do, and write nothing")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		target, err := pullTarget(cmd, config, *name)
		if err != nil {
			return err
		}
		remote, err := pack.NewRemote(args[0], *plainHTTP)
		if err != nil {
			return err
		}
		p, err := remote.Fetch(cmd.Context())
		if err != nil {
			return err
		}
		guards, err := tryPack(cmd, p)
		if err != nil {
			return fmt.Errorf("%s: %w", args[0], err)
		}
		out := cmd.OutOrStdout()
		fmt.Fprintf(out, "%s\n\n", remote.Pinned(p))
		if err := printPowers(out, p.Policy, guards); err != nil || *dryRun {
			return err
		}
		dir, err := target.Install(p, remote)
		if err != nil {
			return err
		}
		_, err = fmt.Fprintf(out, "\nwrote %s, and pinned it in %s\n", dir, target.Policy)
		return err
	}
	return cmd
}

func pullTarget(cmd *cobra.Command, config *policyFlag, name string) (pack.Target, error) {
	file, err := config.file(cmd)
	if err != nil || file != "" {
		return pack.Target{Policy: file, Name: name}, err
	}
	// The default policy applied until now, and a new file without its guards would switch them off.
	fallback, err := fs.ReadFile(guardrail.DefaultPolicy, defaultPolicyFile)
	return pack.Target{Policy: defaultPolicyFile, Fallback: fallback, Name: name}, err
}

// tryPack finds a guard that does not start before it can break a policy.
func tryPack(cmd *cobra.Command, p *pack.Pack) ([]chain.GuardInfo, error) {
	return chain.TryPack(cmd.Context(), p.Policy, chain.Options{CacheDir: cacheDir(), Logger: slog.New(slog.DiscardHandler)})
}

// oneCell keeps a pack's own words from passing for another line or column of the report.
var oneCell = strings.NewReplacer("\n", " ", "\t", " ")

// printPowers says what a pack may do.
func printPowers(out io.Writer, p *policy.Policy, guards []chain.GuardInfo) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	row := func(cells ...string) {
		for i, cell := range cells {
			cells[i] = printable(oneCell.Replace(cell))
		}
		fmt.Fprintln(w, strings.TrimRight("  "+strings.Join(cells, "\t"), "\t"))
	}
	fmt.Fprintln(w, "Its guards read the conversation, and may act at these stages:")
	for _, g := range guards {
		row(string(g.Stage), g.Name, g.Action, strings.Join(notes(g, policy.PackEntry), "; "))
	}
	var memory uint64
	var timeout time.Duration
	for _, g := range p.Guards {
		memory = max(memory, g.Memory)
		timeout = max(timeout, g.TimeFor(0))
	}
	fmt.Fprintln(w, "\nThey have no files and no network, and may:")
	row(fmt.Sprintf("take up to %s and %s each for a short request", humanize.IBytes(memory), timeout))
	for _, model := range slices.Sorted(maps.Keys(p.Models)) {
		row(fmt.Sprintf("send text to your model %q", model))
	}
	for _, g := range p.Guards {
		if g.Reply != "" {
			row(fmt.Sprintf("reply %q, for %s", g.Reply, g.Name))
		}
		if g.Action == policy.Redact && g.Mask.Template != "" {
			row(fmt.Sprintf("replace text with %q, for %s", g.Mask.Template, g.Name))
		}
	}
	return w.Flush()
}
