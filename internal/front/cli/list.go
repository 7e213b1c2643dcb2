package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

func newList() *cobra.Command {
	all := append(guards.Names(), guards.Rule.Name)
	slices.Sort(all)
	cmd := &cobra.Command{
		Use:       "list [GUARD...]",
		Short:     "List the built-in guards with their config keys",
		ValidArgs: all,
		Args:      cobra.ArbitraryArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print the list as JSON")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		if len(names) == 0 {
			names = all
		}
		var manifests []*guards.Manifest
		for _, name := range names {
			m := guards.Find(name)
			if name == guards.Rule.Name {
				m = guards.Rule
			}
			if m == nil {
				return suggest.Unknown("guard", name, all)
			}
			manifests = append(manifests, m)
		}
		if *asJSON {
			return printJSON(cmd.OutOrStdout(), manifests)
		}
		w := tabwriter.NewWriter(cmd.OutOrStdout(), 0, 0, 2, ' ', 0)
		for i, m := range manifests {
			if i > 0 {
				fmt.Fprintln(w)
			}
			fmt.Fprintf(w, "%s: %s", m.Name, m.Summary)
			if m.Stages != nil {
				fmt.Fprintf(w, " (at %s)", suggest.List(m.Stages))
			}
			fmt.Fprintln(w)
			printKeys(w, m.Keys, 1)
		}
		return w.Flush()
	}
	return cmd
}

func printKeys(w io.Writer, keys []guards.Key, depth int) {
	for _, key := range keys {
		kind, doc := key.Type, key.Doc
		if key.Required {
			kind += ", required"
		}
		if key.Values != nil {
			doc += " (" + strings.Join(key.Values, ", ") + ")"
		}
		fmt.Fprintf(w, "%s%s\t%s\t%s\n", strings.Repeat("  ", depth), key.Name, kind, doc)
		printKeys(w, key.Keys, depth+1)
	}
}
