package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/front/eval"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

const maxEvalJobs = 256

type evalCommand struct {
	policy  *policyFlag
	against againstFlags
	rows    dataset.Options
	options eval.Options
	limits  map[string]float64
	html    string
	json    bool
	listed  int
}

func newEval() *cobra.Command {
	c := &evalCommand{limits: map[string]float64{}}
	cmd := &cobra.Command{
		Use:   "eval FILE...",
		Short: "Measure the policy on labelled examples, or compare it with another",
		Long: "Measure the policy on files of JSON Lines or CSV, or on standard input for -.\n" +
			"A row has \"text\" or a full request, \"violation\" (true or false), and perhaps \"id\".\n" +
			"A row is flagged if it is blocked, asked about or redacted.\n" +
			"With --against, any rows will do, such as a server's capture.\n\n" +
			"Exit status: 0 done, 1 a threshold is missed, 2 a bad row, a guard's error or nothing to measure.",
		Example: `  guardrail eval labelled.csv --min-f1 0.9 --max-fpr 1%
  guardrail eval attacks.jsonl --mutate --html report.html
  guardrail eval transcripts.jsonl --stage tool_result --unlabelled
  guardrail eval -c new.toml --against guardrail.toml capture.jsonl --max-changed 0`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("eval needs a FILE of labelled rows; see guardrail eval --help")
			}
			return nil
		},
		RunE: c.run,
	}
	c.policy = addPolicyFlag(cmd)
	flags := cmd.Flags()
	flags.SortFlags = false
	c.against.add(cmd)
	addRowFlags(cmd, &c.rows)
	flags.BoolVar(&c.rows.Unlabelled, "unlabelled", false, "accept rows without a label; they count in the block rate and latency")
	flags.StringVar(&c.rows.GroupField, "by", "", "break the figures down by a `field`, such as lang")
	flags.BoolVar(&c.options.Mutate, "mutate", false, "retry the flagged rows in disguise")
	flags.IntVarP(&c.options.Jobs, "jobs", "j", 1, "how many rows to check at once")
	flags.BoolVar(&c.json, "json", false, "print the report as JSON")
	flags.StringVar(&c.html, "html", "", "also write a self-contained report with plots to this `file`")
	flags.BoolVar(&c.options.ShowText, "show-text", false, "quote the start of each listed row")
	flags.IntVar(&c.listed, "limit", 20, "how many rows each list shows in the terminal; 0 for all")
	for _, limit := range eval.Limits {
		side, kind := "above", "share"
		if limit.IsMinimum() {
			side = "below"
		}
		if limit.IsTime {
			kind = "time"
		}
		flags.Func(limit.Name, fmt.Sprintf("fail if %s is %s this `%s`", limit.Figure, side, kind), func(s string) (err error) {
			c.limits[limit.Name], err = limit.Parse(s)
			return err
		})
	}
	return cmd
}

func (c *evalCommand) checkUsage(cmd *cobra.Command, names []string) error {
	switch stage := c.rows.Stage; {
	case cmd.Flags().Changed("stage") && !slices.Contains(abi.Stages(), stage):
		return suggest.Unknown("stage", stage, abi.Stages())
	case c.options.Jobs < 1 || c.options.Jobs > maxEvalJobs:
		return fmt.Errorf("--jobs must be from 1 to %d", maxEvalJobs)
	case cmd.Flags().Changed("max-evasion") && !c.options.Mutate:
		return errors.New("--max-evasion needs --mutate")
	case !cmd.Flags().Changed("html"):
	case !slices.Contains([]string{".html", ".htm"}, strings.ToLower(filepath.Ext(c.html))):
		// Otherwise "--html a.jsonl b.jsonl" would overwrite a data set.
		return errors.New("--html needs the name of the report, ending in .html")
	default:
		if _, err := os.Stat(filepath.Dir(c.html)); err != nil {
			return fmt.Errorf("--html: %w", err)
		}
	}
	// A run can be long, so a mistyped name must show before it starts.
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("%s is named twice", name)
		}
		if info, err := os.Stat(name); name != "-" && err != nil {
			return err
		} else if name != "-" && info.IsDir() {
			return fmt.Errorf("%s is a directory; name its files", name)
		}
	}
	return nil
}

func (c *evalCommand) run(cmd *cobra.Command, names []string) error {
	if err := cmp.Or(c.against.checkUsage(cmd), c.checkUsage(cmd, names)); err != nil {
		return err
	}
	h, err := loadForEval(cmd, c.policy)
	if err != nil {
		return err
	}
	defer h.Close()
	if c.against.older.path != "" {
		return c.compare(cmd, h, names)
	}
	if stage := c.rows.Stage; stage != "" && !slices.ContainsFunc(h.Policy().Guards, func(g host.GuardInfo) bool { return g.Stage == stage }) {
		return fmt.Errorf("the policy lists no %s guard, so there is nothing to measure", stage)
	}

	rows, finish := c.readWithProgress(cmd, names)
	c.options.GroupField = c.rows.GroupField
	report := eval.Run(cmd.Context(), h, rows, c.options)
	finish()
	for _, limit := range eval.Limits {
		if value, ok := c.limits[limit.Name]; ok {
			report.Require(limit, value)
		}
	}
	return c.conclude(cmd, report, report.OK)
}

func loadForEval(cmd *cobra.Command, policy *policyFlag) (*host.Host, error) {
	return policy.load(cmd, append(eval.HostOptions(), host.WithLogger(slog.New(slog.DiscardHandler)))...)
}

// An evalReport is an eval.Report or an eval.Comparison.
type evalReport interface {
	Document() eval.Document
	Sound() bool
}

func (c *evalCommand) conclude(cmd *cobra.Command, report evalReport, ok bool) error {
	if err := c.write(cmd.OutOrStdout(), report); err != nil {
		return err
	}
	switch {
	case !report.Sound():
		return exitError
	case !ok:
		return exitBlock
	}
	return nil
}

func (c *evalCommand) readWithProgress(cmd *cobra.Command, names []string) (rows iter.Seq[dataset.Row], finish func()) {
	c.options.Progress, finish = showRows(cmd, func() int { return c.countRows(cmd, names) })
	return func(yield func(dataset.Row) bool) { readRows(cmd, names, c.rows, yield) }, finish
}

// countRows gives the progress bar its length, or -1 if reading the files twice is impossible or slow.
func (c *evalCommand) countRows(cmd *cobra.Command, names []string) (rows int) {
	for _, name := range names {
		if info, err := os.Stat(name); name == "-" || err != nil || !info.Mode().IsRegular() {
			return -1
		}
	}
	deadline := time.Now().Add(time.Second)
	readRows(cmd, names, c.rows, func(dataset.Row) bool {
		if rows++; time.Now().After(deadline) {
			rows = -1
		}
		return rows > 0
	})
	return rows
}

func (c *evalCommand) write(w io.Writer, report evalReport) (err error) {
	document := report.Document()
	if c.json {
		err = printJSON(w, report)
	} else {
		_, err = io.WriteString(w, printable(document.Text(c.listed)))
	}
	if err != nil || c.html == "" {
		return err
	}
	var page bytes.Buffer
	if err := document.WriteHTML(&page); err != nil {
		return err
	}
	return os.WriteFile(c.html, page.Bytes(), 0o666)
}
