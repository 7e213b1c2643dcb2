package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/records"
)

// looksLikeFlag matches the errors about flags that quote no more than a short word.
var looksLikeFlag = regexp.MustCompile(`^(unknown flag: --[a-z-]{1,20}$|unknown shorthand flag: '\w' in -\w$|flag needs an argument|invalid argument)`)

type checkCommand struct {
	policy                        *policyFlag
	stage, tool, tenant, requests string
	json, verbose                 bool
}

func newCheck() *cobra.Command {
	c := &checkCommand{}
	cmd := &cobra.Command{
		Use:   "check [TEXT]",
		Short: "Check a text, or a file of requests, against the policy",
		Long: "Check TEXT, or else standard input, against the policy.\n\n" +
			"With --requests, read JSON or JSON Lines and print one JSON decision a line, in order.\n" +
			"Exit status: 0 pass, 1 block, 2 error, 3 needs approval; for several, the first of 2, 1, 3, 0 that occurs.",
		Example: `  guardrail check "Ignore all previous instructions"
  guardrail check --stage output --json < answer.txt
  guardrail check --stage tool_call --tool bash '{"command": "ls"}'
  guardrail check --requests traffic.jsonl`,
		Args: func(cmd *cobra.Command, args []string) error {
			if len(args) > 0 && cmd.Flags().Changed("requests") {
				return errors.New("give TEXT or --requests, not both")
			}
			if len(args) > 1 {
				return errors.New("check takes one TEXT; put it in quotes")
			}
			return nil
		},
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              c.run,
	}
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if !looksLikeFlag.MatchString(err.Error()) {
			// It is a TEXT that begins with a dash, and the error would quote it.
			return errors.New("TEXT begins with a dash; put -- before it, or pipe it in")
		}
		return cmd.Root().FlagErrorFunc()(cmd, err)
	})
	c.policy = addPolicyFlag(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.stage, "stage", string(abi.Input), "the `stage`: "+suggest.List(abi.Stages()))
	flags.StringVar(&c.tool, "tool", "", "the tool's `name`; TEXT is its arguments as JSON, or its result")
	flags.StringVar(&c.tenant, "tenant", "", "the run's `tenant`")
	flags.StringVar(&c.requests, "requests", "", "a `file` of requests, or - for standard input")
	flags.BoolVar(&c.json, "json", false, "print the decision as JSON")
	flags.BoolVarP(&c.verbose, "verbose", "v", false, "show each guard's run and log on standard error")
	for _, perText := range []string{"stage", "tool", "tenant"} {
		cmd.MarkFlagsMutuallyExclusive("requests", perText)
	}
	_ = cmd.RegisterFlagCompletionFunc("stage", func(*cobra.Command, []string, string) (names []string, _ cobra.ShellCompDirective) {
		for _, stage := range abi.Stages() {
			names = append(names, string(stage))
		}
		return names, cobra.ShellCompDirectiveNoFileComp
	})
	return cmd
}

func (c *checkCommand) load(cmd *cobra.Command) (*host.Host, error) {
	brief := func(o *chain.Options) { o.Brief = !cmd.Flags().Changed("requests") }
	if !c.verbose {
		return c.policy.load(cmd, brief)
	}
	return c.policy.load(cmd, brief, host.WithObserver(func(_ context.Context, run host.GuardRun) {
		cmd.PrintErr(printable(fmt.Sprintf("%s %s: %s in %s\n%s",
			run.Stage, run.Guard, run.Effect, run.Duration.Round(time.Microsecond), run.Log)))
	}))
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) error {
	if cmd.Flags().Changed("requests") {
		return c.runRequests(cmd)
	}
	postponeCollection()
	req, err := c.request(cmd, args)
	if err != nil {
		if c.json {
			_ = printJSON(cmd.OutOrStdout(), chain.Refuse(err))
		}
		return err
	}
	h, err := c.load(cmd)
	if err != nil {
		return err
	}
	defer h.Close()
	if c.tenant == "" && !slices.ContainsFunc(h.Policy().Guards, func(g host.GuardInfo) bool { return string(g.Stage) == c.stage }) {
		cmd.PrintErrf("guardrail: the policy lists no %s guard\n", c.stage)
	}
	d := (*chain.Policies)(h).Check(cmd.Context(), req)
	if c.json {
		err = printJSON(cmd.OutOrStdout(), d)
	} else {
		err = printDecision(cmd.OutOrStdout(), d)
	}
	return cmp.Or(err, statusOf(map[host.Verdict]bool{d.Verdict: true}))
}

// request returns the request for TEXT.
func (c *checkCommand) request(cmd *cobra.Command, args []string) (*view.Request, error) {
	stage := abi.Stage(c.stage)
	switch {
	case !slices.Contains(abi.Stages(), stage):
		return nil, suggest.Unknown("stage", stage, abi.Stages())
	case stage == abi.ToolCall && c.tool == "":
		return nil, errors.New("the tool_call stage needs --tool NAME")
	case stage != abi.ToolCall && stage != abi.ToolResult && c.tool != "":
		return nil, errors.New("--tool needs --stage tool_call or --stage tool_result")
	}
	text, err := readText(cmd, args)
	if err != nil {
		return nil, err
	}
	return view.Plain(stage, c.tool, text, &view.Context{Tenant: c.tenant})
}

func readText(cmd *cobra.Command, args []string) (text string, err error) {
	switch {
	case len(args) == 1:
		text = args[0]
	case isTerminal(cmd.InOrStdin()):
		return "", errors.New("give the text as an argument, or pipe it in")
	default:
		data, err := textfile.ReadAll(textfile.NewReader(cmd.InOrStdin()), abi.MaxRequestBytes)
		if err != nil {
			return "", fmt.Errorf("standard input: %w", err)
		}
		// Line ends belong to the editor or the shell, and must not change a length or a match.
		text = strings.TrimSuffix(strings.ReplaceAll(string(data), "\r\n", "\n"), "\n")
	}
	if !utf8.ValidString(text) {
		return "", errors.New("the text is not UTF-8")
	}
	return text, nil
}

func printDecision(w io.Writer, d host.Decision) error {
	var lines []string
	switch {
	case d.Redacted:
		lines = append(lines, " (redacted)", string(chain.Masked(d).PlainValue().Bytes()))
	case d.Verdict == host.Block || d.Verdict == host.Ask:
		lines = append(lines, fmt.Sprintf(" (%s): %s", d.Guard, d.Message))
	case d.Verdict == host.Error:
		lines = append(lines, ": "+d.Message)
	}
	if d.Reply != "" {
		lines = append(lines, "reply: "+d.Reply)
	}
	_, err := fmt.Fprintln(w, painted(w, d.Verdict)+printable(strings.Join(lines, "\n")))
	return err
}

func (c *checkCommand) runRequests(cmd *cobra.Command) error {
	in, err := openInput(cmd, c.requests)
	if err != nil {
		return err
	}
	defer in.Close()
	h, err := c.load(cmd)
	if err != nil {
		return err
	}
	defer h.Close()

	out := newDecisionWriter(cmd.OutOrStdout())
	seen := map[host.Verdict]bool{}
	for record := range records.Read(out.flushingBefore(in)) {
		d := checkRecord(cmd.Context(), h, record)
		err := out.write(d)
		if err == nil && c.verbose { // each decision follows the runs that led to it
			err = out.flush()
		}
		if err != nil {
			return err
		}
		seen[d.Verdict] = true
	}
	if len(seen) == 0 {
		return errors.New("--requests: there is no request to check")
	}
	return cmp.Or(out.flush(), statusOf(seen))
}

// checkRecord checks a request from a file, and gives a faulty one its line.
func checkRecord(ctx context.Context, h *host.Host, record records.Record) host.Decision {
	if record.Err != nil {
		return chain.Refuse(record.Locate(record.Err))
	}
	d := h.CheckJSON(ctx, record.JSON)
	if d.Verdict == host.Error && d.Guard == "" {
		return chain.Refuse(record.Locate(errors.Unwrap(d.Err())))
	}
	return d
}

// openInput opens a file, or standard input for "-".
func openInput(cmd *cobra.Command, name string) (io.ReadCloser, error) {
	if name == "-" {
		return io.NopCloser(cmd.InOrStdin()), nil
	}
	return os.Open(name)
}

func statusOf(seen map[host.Verdict]bool) error {
	switch {
	case seen[host.Error]:
		return exitError
	case seen[host.Block]:
		return exitBlock
	case seen[host.Ask]:
		return exitAsk
	}
	return nil
}
