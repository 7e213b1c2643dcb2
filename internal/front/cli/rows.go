package cli

import (
	"errors"
	"time"

	"github.com/schollz/progressbar/v3"
	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

// addRowFlags adds the flags of a command that reads labelled rows.
func addRowFlags(cmd *cobra.Command, o *dataset.Options) {
	flags := cmd.Flags()
	flags.StringVar((*string)(&o.Stage), "stage", "", "the `stage` for rows that name none: "+suggest.List(abi.Stages()))
	flags.StringVar(&o.Tool, "tool", "", "the tool's `name`, for texts at a tool stage")
	flags.StringVar(&o.TextField, "text-field", "", "the `field` or column that holds the text (default text)")
	flags.StringVar(&o.LabelField, "label-field", "", "the `field` or column that holds the label (default violation)")
}

// showRows draws a progress bar if there is a terminal. Only then does it count the rows.
func showRows(cmd *cobra.Command, count func() int) (advance, finish func()) {
	if !isTerminal(cmd.ErrOrStderr()) {
		return func() {}, func() {}
	}
	bar := progressbar.NewOptions(count(),
		progressbar.OptionSetWriter(cmd.ErrOrStderr()), progressbar.OptionThrottle(100*time.Millisecond),
		progressbar.OptionShowCount(), progressbar.OptionShowIts(), progressbar.OptionSetItsString("rows"),
		progressbar.OptionSetWidth(24), progressbar.OptionClearOnFinish())
	return func() { _ = bar.Add(1) }, func() { _ = bar.Finish() }
}

// readRows yields the rows of all files. A file that cannot be read, or has no rows, is a bad row.
func readRows(cmd *cobra.Command, names []string, o dataset.Options, yield func(dataset.Row) bool) {
	for _, name := range names {
		in, err := openInput(cmd, name)
		if err == nil {
			err = errors.New("the file has no rows")
			for row := range dataset.Read(name, in, o) {
				if err = nil; !yield(row) {
					in.Close()
					return
				}
			}
			in.Close()
		}
		if err != nil && !yield(dataset.Row{Place: dataset.Place{File: name, Line: 1}, Err: err}) {
			return
		}
	}
}
