package cli

import (
	"cmp"
	"errors"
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
		h := &hook.Hook{
			Agent: hook.ClaudeCode, Timeout: *timeout, Tenant: *tenant, ProjectDir: project, Home: home, CacheDir: cacheDir(),
			Load: func(opts ...host.Option) (*host.Host, error) { return policy.loadDurable(cmd, opts...) },
		}
		reply, err := h.Answer(cmd.Context(), cmd.InOrStdin())
		if reply != nil {
			return cmp.Or(err, printJSON(cmd.OutOrStdout(), reply))
		}
		return err
	}
	return cmd
}
