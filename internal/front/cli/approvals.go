package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/user"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/state"
)

// A desk is where approvals wait: a policy's store, or a server.
type desk interface {
	Approvals(ctx context.Context) ([]chain.Approval, error)
	Case(ctx context.Context, id string) (chain.Case, error)
	// Settle leaves it to a server to name the reviewer.
	Settle(ctx context.Context, id string, status state.Status, review chain.Review) error
	Close() error
}

type approvalsCommand struct {
	server, note    string
	builtIn, asJSON bool
}

func newApprovals() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List, show, approve and reject what waits for a person",
		Long: "List, show, approve and reject the calls, replies and changed tool definitions that wait for a person.\n\n" +
			"The commands use the policy's own store, as serve and mcp do. With --server they ask a running server,\n" +
			"with the reviewer's key in " + reviewerKeyVariable + ".",
		Example: "  guardrail approvals list\n  guardrail approvals approve ID --note 'checked with finance' --server http://127.0.0.1:8787",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	c := &approvalsCommand{}
	cmd.AddCommand(
		c.subcommand(&cobra.Command{Use: "list", Short: "List what waits, oldest first", Args: cobra.NoArgs}, c.list),
		c.subcommand(&cobra.Command{Use: "show ID", Short: "Show an approval, with the masked turns before it", Args: cobra.ExactArgs(1)}, c.show),
		c.settling("approve", "Let the same request pass once", state.Approved),
		c.settling("reject", "Block the same request until the approval expires", state.Rejected),
	)
	return cmd
}

func (c *approvalsCommand) subcommand(cmd *cobra.Command, run func(*cobra.Command, desk, []string) error) *cobra.Command {
	flag := addPolicyFlag(cmd)
	cmd.Flags().BoolVar(&c.builtIn, "built-in", false, "use the built-in policy's store, even beside a guardrail.toml")
	cmd.Flags().StringVar(&c.server, "server", "", "ask the server at this `URL`, with the key in "+reviewerKeyVariable)
	cmd.Flags().BoolVar(&c.asJSON, "json", false, "print each approval as a line of JSON")
	cmd.MarkFlagsMutuallyExclusive("config", "built-in", "server")
	cmd.ValidArgsFunction = cobra.NoFileCompletions
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		d, err := c.open(cmd, flag)
		if err != nil {
			return err
		}
		return errors.Join(run(cmd, d, ids), d.Close())
	}
	return cmd
}

func (c *approvalsCommand) open(cmd *cobra.Command, flag *policyFlag) (desk, error) {
	if cmd.Flags().Changed("server") {
		return newRemoteDesk(c.server)
	}
	storeOnly := func(o *chain.Options) {
		o.Durable, o.Validate = true, refuseMemory
		o.Only = func(*policy.Guard) bool { return false }
	}
	var h *host.Host
	var err error
	if c.builtIn {
		h, err = host.LoadFS(cmd.Context(), guardrail.DefaultPolicy, defaultPolicyFile, storeOnly)
	} else {
		h, err = flag.load(cmd, storeOnly)
	}
	return (*chain.Policies)(h), err
}

func refuseMemory(_ chain.Policy, p *policy.Policy) error {
	if p.Store.URL == policy.InMemory {
		return errors.New("[store]: approvals in memory are known only to their own process; ask it with --server URL")
	}
	return nil
}

func (c *approvalsCommand) list(cmd *cobra.Command, d desk, _ []string) error {
	pending, err := d.Approvals(cmd.Context())
	if err != nil {
		return err
	}
	if len(pending) == 0 && !c.asJSON {
		cmd.PrintErrln("Nothing waits for approval.")
	}
	for _, a := range pending {
		if err := c.print(cmd, chain.Case{Status: state.Pending, Approval: a}, true); err != nil {
			return err
		}
	}
	return nil
}

func (c *approvalsCommand) show(cmd *cobra.Command, d desk, ids []string) error {
	found, err := d.Case(cmd.Context(), ids[0])
	if err != nil {
		return aboutApproval(ids[0], err)
	}
	return c.print(cmd, found, false)
}

func (c *approvalsCommand) settling(name, short string, status state.Status) *cobra.Command {
	cmd := &cobra.Command{Use: name + " ID...", Short: short, Args: cobra.MinimumNArgs(1)}
	cmd.Flags().StringVar(&c.note, "note", "", "a `text` for the caller and other reviewers")
	return c.subcommand(cmd, func(cmd *cobra.Command, d desk, ids []string) error {
		for _, id := range ids {
			settled, err := c.settle(cmd.Context(), d, id, status)
			if err != nil {
				return aboutApproval(id, err)
			}
			if err := c.print(cmd, settled, true); err != nil {
				return err
			}
		}
		return nil
	})
}

func (c *approvalsCommand) settle(ctx context.Context, d desk, id string, status state.Status) (chain.Case, error) {
	found, err := d.Case(ctx, id)
	if err != nil {
		return found, err
	}
	if found.Status != state.Pending {
		return found, fmt.Errorf("it is %s already", found.Status)
	}
	if err := d.Settle(ctx, id, status, chain.Review{Reviewer: localReviewer(), Note: c.note}); err != nil {
		return found, err
	}
	// The request may use it at once, and then only its review is left to read.
	after, _ := d.Case(ctx, id)
	found.Review = after.Review
	return chain.Case{Status: status, Approval: found.Approval}, nil
}

// localReviewer names whoever can open the store, apart from the reviewers that a server knows by their keys.
func localReviewer() string {
	name := os.Getenv("USER")
	if current, err := user.Current(); err == nil {
		name = current.Username
	}
	return "local:" + cmp.Or(name, "unknown")
}

func aboutApproval(id string, err error) error {
	if errors.Is(err, chain.ErrNoApproval) {
		return fmt.Errorf("nothing waits under %q; see guardrail approvals list, with the -c of the server that asked", id)
	}
	return fmt.Errorf("approval %q: %w", id, err)
}
