package cli

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
)

func newValidate() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "validate",
		Short:             "Load the policy and its guards, and print the chain for each stage",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
	}
	policy := addPolicyFlag(cmd)
	asJSON := cmd.Flags().Bool("json", false, "print the policy as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, err := policy.load(cmd)
		if err != nil {
			return err
		}
		defer h.Close()
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), h.Policy())
		}
		return printChains(cmd.OutOrStdout(), h.Policy())
	}
	return cmd
}

func printChains(out io.Writer, p host.Policy) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintf(w, "%s is valid (digest %.12s)\n", printable(p.Files[0]), p.Digest)
	for _, stage := range abi.Stages() {
		fmt.Fprintf(w, "\n%s\n", stage)
		n := 0
		for _, g := range p.Guards {
			if g.Stage == stage {
				n++
				line := fmt.Sprintf("  %d. %s\t%s\t%s", n, g.Name, g.Action, strings.Join(notes(g, p.Files[0]), "; "))
				fmt.Fprintln(w, printable(strings.TrimRight(line, "\t")))
			}
		}
		if n == 0 {
			fmt.Fprintln(w, "  no guards")
		}
	}
	return w.Flush()
}

// notes lists what sets a guard apart from the defaults.
func notes(g host.GuardInfo, mainFile string) (all []string) {
	note := func(applies bool, format string, args ...any) {
		if applies {
			all = append(all, fmt.Sprintf(format, args...))
		}
	}
	note(g.Guard != g.Name, "%s", g.Guard)
	note(g.File != mainFile, "from %s", g.File)
	note(g.Scope != "", "scope %s", g.Scope)
	note(g.Restore, "restores")
	note(g.Known != nil, "known %v", g.Known)
	note(g.Tools != nil, "tools %v", g.Tools)
	for _, pointer := range slices.Sorted(maps.Keys(g.When)) {
		note(true, "when %s = %v", pointer, g.When[pointer])
	}
	note(len(g.Grant) > 0, "granted %s", strings.Join(g.Grant, ", "))
	note(g.Background, "in the background")
	note(g.PassOnError, "passes on error")
	return all
}
