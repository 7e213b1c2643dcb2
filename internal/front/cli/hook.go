package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/audit"
	"github.com/guardrail/guardrail/internal/front/cli/hook"
)

func newHook() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "hook AGENT",
		Short: "Guard a coding agent's prompts, tool calls and tool results",
		Long: "Answer one of a coding agent's hook events, read from standard input.\n\n" +
			"Every failure, a broken policy included, refuses the event and exits with status 2.",
		Example:   "  guardrail hook install claude-code",
		ValidArgs: agentNames(),
		Args:      oneAgent,
	}
	policy := addPolicyFlag(cmd)
	var h hook.Hook
	cmd.Flags().StringVar(&h.Tenant, "tenant", "", "the run's `tenant`")
	cmd.Flags().DurationVar(&h.Timeout, "timeout", 25*time.Second, "block after this long; keep it below the agent's own timeout, which lets the call through")
	auditFile := cmd.Flags().String("audit", "", "append the audit log to this `file`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		postponeCollection()
		h.Agent = agentNamed(args[0])
		h.ProjectDir, h.CacheDir = h.Agent.Project(), cacheDir()
		h.Home, _ = os.UserHomeDir()
		policy.path = projectPolicy(cmd, &h, policy.path)
		h.Load = func(opts ...host.Option) (*host.Host, error) { return policy.loadDurable(cmd, opts...) }
		if cmd.Flags().Changed("audit") {
			defer openAudit(cmd, &h, *auditFile)()
		}
		reply, err := h.Answer(cmd.Context(), cmd.InOrStdin())
		if reply != nil {
			return cmp.Or(err, printJSON(cmd.OutOrStdout(), reply))
		}
		return err
	}
	cmd.AddCommand(newHookInstall())
	return cmd
}

// openAudit gives the hook a log. If that cannot be opened the policy does not load, so the event is refused in the agent's own terms.
func openAudit(cmd *cobra.Command, h *hook.Hook, path string) (closeLog func()) {
	if filepath.IsLocal(path) {
		path = filepath.Join(h.ProjectDir, path)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		h.Load = func(...host.Option) (*host.Host, error) { return nil, fmt.Errorf("--audit: %w", err) }
		return func() {}
	}
	h.Audit = audit.New(file, cmd.ErrOrStderr())
	return func() {
		h.Audit.Close()
		_ = file.Close()
	}
}

// projectPolicy looks in the project, since the working directory follows the agent,
// which must not be able to walk away from its policy.
func projectPolicy(cmd *cobra.Command, h *hook.Hook, given string) string {
	if cmd.Flags().Changed("config") {
		if h.Agent.NamesProject() || !filepath.IsLocal(given) {
			return given
		}
		return filepath.Join(h.ProjectDir, given)
	}
	inProject := filepath.Join(h.ProjectDir, defaultPolicyFile)
	if _, err := os.Lstat(inProject); err != nil {
		return ""
	}
	return inProject
}

func agentNames() (names []string) {
	for _, agent := range hook.Agents {
		names = append(names, agent.Name)
	}
	return names
}

func agentNamed(name string) *hook.Agent { return hook.Agents[slices.Index(agentNames(), name)] }

func oneAgent(cmd *cobra.Command, args []string) error {
	if len(args) != 1 || !slices.Contains(agentNames(), args[0]) {
		return fmt.Errorf("name the agent: %s %s", cmd.CommandPath(), strings.Join(agentNames(), "|"))
	}
	return nil
}

func newHookInstall() *cobra.Command {
	return &cobra.Command{
		Use:   "install AGENT",
		Short: "Add the hooks to this project's settings for an agent",
		Long: "Add the hooks to this project's settings for an agent, and leave the rest of them as it is.\n\n" +
			"A project without a guardrail.toml gets the example policy for coding agents.",
		ValidArgs: agentNames(),
		Args:      oneAgent,
		RunE:      func(cmd *cobra.Command, args []string) error { return installHooks(cmd, agentNamed(args[0])) },
	}
}

func installHooks(cmd *cobra.Command, agent *hook.Agent) error {
	out := cmd.OutOrStdout()
	if _, err := os.Lstat(defaultPolicyFile); errors.Is(err, fs.ErrNotExist) {
		if err := os.WriteFile(defaultPolicyFile, []byte(guardrail.CodingPolicy), 0o644); err != nil {
			return err
		}
		fmt.Fprintln(out, "Wrote", defaultPolicyFile)
	}
	// A policy that does not load would block all work. This also fills the cache, so the first hook is quick.
	h, err := (&policyFlag{path: defaultPolicyFile}).load(cmd, host.WithMemoryStore())
	if err != nil {
		return err
	}
	defer h.Close()
	path, changed, err := agent.Install(".")
	switch {
	case err != nil:
		return err
	case changed:
		fmt.Fprintf(out, "Added the hooks to %s\n%s\n", path, agent.Reminder)
	default:
		fmt.Fprintln(out, path, "has the hooks already")
	}
	return nil
}
