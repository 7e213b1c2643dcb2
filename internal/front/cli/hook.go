package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/cli/hook"
)

func newHook() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook claude-code",
		Short: "Guard a coding agent's prompts, tool calls and tool results",
		Long: "Answer one of Claude Code's hook events, read from standard input.\n\n" +
			"Every failure, a broken policy included, exits with status 2, which blocks the call.",
		ValidArgs: []string{"claude-code"},
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] != "claude-code" {
				return errors.New("name the agent: guardrail hook claude-code")
			}
			return nil
		},
	}
	policy := addPolicyFlag(cmd)
	tenant := cmd.Flags().String("tenant", "", "the run's `tenant`")
	timeout := cmd.Flags().Duration("timeout", 25*time.Second, "block after this long; keep it below the agent's own timeout, which lets the call through")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		project := os.Getenv("CLAUDE_PROJECT_DIR")
		// The working directory follows the agent, which must not be able to walk away from its policy.
		if inProject := filepath.Join(project, defaultPolicyFile); project != "" && !cmd.Flags().Changed("config") {
			if _, err := os.Lstat(inProject); err == nil {
				policy.path = inProject
			}
		}
		home, _ := os.UserHomeDir()
		agent := &hook.ClaudeCode{
			Tenant: *tenant, ProjectDir: project, Home: home,
			Load: func(opts ...host.Option) (*host.Host, error) { return policy.loadDurable(cmd, opts...) },
		}
		return within(cmd.Context(), *timeout, func(ctx context.Context) error {
			reply, err := agent.Answer(ctx, cmd.InOrStdin())
			if reply != nil {
				return cmp.Or(err, printJSON(cmd.OutOrStdout(), reply))
			}
			return err
		})
	}
	return cmd
}

// within gives up on f even where a context cannot stop it, as in reading input or compiling.
func within(ctx context.Context, timeout time.Duration, f func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- f(ctx) }()
	select {
	case err := <-done:
		return err
	case <-ctx.Done():
		return fmt.Errorf("no verdict within %s", timeout)
	}
}
