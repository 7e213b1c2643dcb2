package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
)

// withApprovals makes a command that runs f on the approvals that wait in a policy's store.
func withApprovals(cmd *cobra.Command, f func(h *host.Host, pending []host.Approval, args []string) error) *cobra.Command {
	policy := addPolicyFlag(cmd)
	builtIn := cmd.Flags().Bool("built-in", false, "use the built-in policy's store, even beside a guardrail.toml")
	cmd.MarkFlagsMutuallyExclusive("config", "built-in")
	load := func() (*host.Host, error) {
		if !*builtIn {
			return policy.loadDurable(cmd)
		}
		durable := func(o *chain.Options) { o.Durable = true }
		return host.LoadFS(cmd.Context(), guardrail.DefaultPolicy, defaultPolicyFile, host.WithCacheDir(cacheDir()), durable)
	}
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		h, err := load()
		if err != nil {
			return err
		}
		defer h.Close()
		pending, err := h.Approvals(cmd.Context())
		if err != nil {
			return err
		}
		return f(h, pending, args)
	}
	return cmd
}

func printApproval(cmd *cobra.Command, a host.Approval) {
	fmt.Fprintln(cmd.OutOrStdout(), printable(fmt.Sprintf("%s  %s: %s\n  %s", a.ID, a.Guard, a.Reason, a.Subject)))
}

func newMCPPending() *cobra.Command {
	cmd := &cobra.Command{Use: "pending", Short: "List the calls and changed tool definitions that wait for a person", Args: cobra.NoArgs}
	return withApprovals(cmd, func(_ *host.Host, pending []host.Approval, _ []string) error {
		for _, a := range pending {
			printApproval(cmd, a)
		}
		return nil
	})
}

func newMCPSettle(name, verb string, approves bool) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: verb + " a call or a changed tool definition that waits", Args: cobra.MinimumNArgs(1)}
	return withApprovals(cmd, func(h *host.Host, pending []host.Approval, ids []string) error {
		settle := h.Reject
		if approves {
			settle = h.Approve
		}
		for _, id := range ids {
			i := slices.IndexFunc(pending, func(a host.Approval) bool { return a.ID == id })
			if i < 0 {
				return fmt.Errorf("nothing waits under %q; see guardrail mcp pending, with the same -c as the server", id)
			}
			if err := settle(cmd.Context(), id); err != nil {
				return err
			}
			fmt.Fprint(cmd.OutOrStdout(), verb+"ed ")
			printApproval(cmd, pending[i])
		}
		return nil
	})
}
