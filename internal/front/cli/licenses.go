package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/internal/front/cli/notices"
)

func newLicenses() *cobra.Command {
	return &cobra.Command{
		Use:               "licenses",
		Aliases:           []string{"licences", "notices"},
		Short:             "Print the licence notices of the software that this command includes",
		Args:              cobra.NoArgs,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := io.WriteString(cmd.OutOrStdout(), notices.Text)
			return err
		},
	}
}
