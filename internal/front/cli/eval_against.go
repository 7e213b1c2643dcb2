package cli

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/front/eval"
)

// againstFlags make eval compare two policies.
type againstFlags struct {
	older policyFlag
	most  *eval.MaxChanged
}

func (a *againstFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.older.path, "against", "", "list the rows that this older policy `file` decides otherwise; needs no labels")
	_ = cmd.MarkFlagFilename("against", "toml")
	cmd.Flags().Func("max-changed", "with --against, fail if more `rows` change, such as 0 or 1%", func(s string) error {
		most, err := eval.ParseMaxChanged(s)
		a.most = &most
		return err
	})
}

func (a *againstFlags) checkUsage(cmd *cobra.Command) error {
	given := cmd.Flags().Changed
	switch {
	case !given("against") && given("max-changed"):
		return errors.New("--max-changed needs --against OLD")
	case !given("against"):
		return nil
	case a.older.path == "":
		return errors.New("--against was given an empty path")
	}
	ofOnePolicy := []string{"mutate", "by"}
	for _, limit := range eval.Limits {
		ofOnePolicy = append(ofOnePolicy, limit.Name)
	}
	for _, name := range ofOnePolicy {
		if given(name) {
			return fmt.Errorf("--%s measures one policy, so it needs a run without --against", name)
		}
	}
	return nil
}

func (c *evalCommand) compare(cmd *cobra.Command, newer *host.Host, names []string) error {
	older, err := loadForEval(cmd, &c.against.older)
	if err != nil {
		return fmt.Errorf("--against: %w", err)
	}
	defer older.Close()
	c.rows.IgnoreLabels = true
	rows, finish := c.readWithProgress(cmd, names)
	comparison := eval.Compare(cmd.Context(), newer, older, rows, c.options)
	finish()
	if c.against.most != nil {
		comparison.Require(*c.against.most)
	}
	return c.conclude(cmd, comparison, comparison.OK)
}
