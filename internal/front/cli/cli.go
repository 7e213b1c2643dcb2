// Package cli is the guardrail command.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/extism"     // engine = "extism"
	_ "github.com/guardrail/guardrail/host/javascript" // .js guards
	_ "github.com/guardrail/guardrail/host/models"     // hub and path
	_ "github.com/guardrail/guardrail/host/redis"      // [store]
	_ "github.com/guardrail/guardrail/host/sqlite"     // [store], and the default of loadDurable
	_ "github.com/guardrail/guardrail/host/starlark"   // rules and .star guards
	"github.com/guardrail/guardrail/internal/engine/chain"
)

// An exitStatus ends a command that has already said why.
type exitStatus int

const (
	exitBlock exitStatus = 1
	exitError exitStatus = 2
	exitAsk   exitStatus = 3
)

func (s exitStatus) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Main runs the command line and returns the exit status.
func Main() int {
	root := &cobra.Command{
		Use:   "guardrail",
		Short: "Run sandboxed WebAssembly guards around LLM calls and agents",
		Long: "Run sandboxed WebAssembly guards around LLM calls and agents.\n\n" +
			"Exit status: 0 pass, 1 block, 2 error or bad usage, 3 needs approval.",
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	root.AddCommand(newCheck(), newValidate(), newList(), newTest(), newEval(), newNew(), newBuild(), newHook(), newServe())
	root.AddCommand(newModels(), newTrain(), newMCP(), newApprovals(), newPack(), newLicenses())
	err := root.ExecuteContext(withDownloadProgress(context.Background(), os.Stderr))
	if err == nil {
		return 0
	}
	if status, ok := errors.AsType[exitStatus](err); ok {
		return int(status)
	}
	fmt.Fprintln(os.Stderr, "guardrail:", printable(err.Error()))
	return int(exitError)
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}

const defaultPolicyFile = "guardrail.toml"

// policyFlag is the -c flag of a command that runs a policy.
type policyFlag struct{ path string }

func addPolicyFlag(cmd *cobra.Command) *policyFlag {
	p := &policyFlag{}
	cmd.Flags().StringVarP(&p.path, "config", "c", "", "policy `file` (default ./guardrail.toml, then the built-in policy)")
	_ = cmd.MarkFlagFilename("config", "toml")
	return p
}

// file returns the policy's path, or "" for the embedded default.
func (p *policyFlag) file(cmd *cobra.Command) (string, error) {
	if cmd.Flags().Changed("config") && p.path == "" {
		// An unset shell variable must not select another policy.
		return "", errors.New("-c was given an empty path")
	}
	if p.path != "" {
		return p.path, nil
	}
	if _, err := os.Lstat(defaultPolicyFile); errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	return defaultPolicyFile, nil
}

// load opens the policy with the compile cache on and the host's log on standard error. Later options win.
func (p *policyFlag) load(cmd *cobra.Command, opts ...host.Option) (*host.Host, error) {
	file, err := p.file(cmd)
	if err != nil {
		return nil, err
	}
	opts = append([]host.Option{
		host.WithCacheDir(cacheDir()),
		host.WithLogger(slog.New(slog.NewTextHandler(cmd.ErrOrStderr(), nil))),
	}, opts...)
	if file == "" {
		cmd.PrintErrln("guardrail: there is no guardrail.toml here, so the built-in default policy applies")
		return host.LoadFS(cmd.Context(), guardrail.DefaultPolicy, defaultPolicyFile, opts...)
	}
	return host.Load(cmd.Context(), file, opts...)
}

// loadDurable is load for a command whose counters and approvals must outlive its process.
func (p *policyFlag) loadDurable(cmd *cobra.Command, opts ...host.Option) (*host.Host, error) {
	return p.load(cmd, append(opts, func(o *chain.Options) { o.Durable = true })...)
}

func cacheDir() string {
	switch dir := os.Getenv("GUARDRAIL_CACHE"); dir {
	case "off":
		return ""
	case "":
		if base, err := os.UserCacheDir(); err == nil {
			return filepath.Join(base, "guardrail")
		}
		return ""
	default:
		return dir
	}
}
