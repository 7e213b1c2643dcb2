package cli

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
)

func newBuild() *cobra.Command {
	return &cobra.Command{
		Use:   "build [DIR] [-- COMPILER FLAGS]",
		Short: "Compile the guard in a folder to " + scaffold.Module,
		Long: "Compile the guard in DIR, or in the current folder, to " + scaffold.Module + " with its language's toolchain.\n" +
			"The build is optimised and uses SIMD. Flags after -- go to the compiler.",
		Example:           "  guardrail build my-guard\n  guardrail build my-c-guard -- -O0 -DLIMIT=5",
		ValidArgsFunction: cobra.FixedCompletions(nil, cobra.ShellCompDirectiveFilterDirs),
		RunE:              runBuild,
	}
}

func runBuild(cmd *cobra.Command, args []string) error {
	var flags []string
	if dash := cmd.ArgsLenAtDash(); dash >= 0 {
		args, flags = args[:dash], args[dash:]
	}
	if len(args) > 1 {
		return errors.New("build takes one folder; put the compiler's flags after --")
	}
	dir := append(args[:len(args):len(args)], ".")[0]
	language, err := scaffold.Of(dir)
	if err != nil {
		return err
	}
	// An interrupted build still removes its work folder.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt)
	defer stop()
	wasm, err := scaffold.Build(ctx, dir, flags, cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	file := printable(filepath.Join(dir, language.File()))
	done := fmt.Sprintf("built %s (%s)", file, humanize.IBytes(uint64(len(wasm))))
	if language.IsScript() {
		done = file + " needs no build"
	}
	_, err = fmt.Fprintf(cmd.OutOrStdout(), "%s\nsha256 = \"%x\"\n", done, sha256.Sum256(wasm))
	return err
}
