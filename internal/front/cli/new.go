package cli

import (
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/internal/front/cli/scaffold"
)

func newNew() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "new DIR",
		Short: "Write a working guard, with its policy, its test cases and the SDK",
		Long: "Write a working guard, with its policy, its test cases and a copy of the SDK, into DIR.\n" +
			"If any of those files exists, nothing is written.",
		Example: "  guardrail new my-script --lang js && cd my-script && guardrail test\n" +
			"  guardrail new my-guard --lang rust && cd my-guard && guardrail build && guardrail test",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 1 || args[0] == "" {
				return errors.New("new needs one folder, as in: guardrail new my-guard --lang rust")
			}
			return nil
		},
	}
	name := cmd.Flags().StringP("lang", "l", "go", "the guard's `language`: "+strings.Join(scaffold.Names(), ", "))
	_ = cmd.RegisterFlagCompletionFunc("lang", cobra.FixedCompletions(scaffold.Names(), cobra.ShellCompDirectiveNoFileComp))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		language, err := scaffold.Find(*name)
		if err != nil {
			return err
		}
		if err := language.New(args[0]); err != nil {
			return err
		}
		steps := "  guardrail test\n"
		if !language.IsScript() {
			steps = "  guardrail build\n" + steps
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(), "The guard is in %s. In its folder, run:\n%s",
			printable(filepath.Join(args[0], language.Source)), steps)
		return err
	}
	return cmd
}
