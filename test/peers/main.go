// Command peers times guardrail and other guardrail libraries on the same texts, in one run. See README.md.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/pflag"
)

type options struct {
	file, cache string
	profile     string
	skip        []string
	json, agent bool
	core        int
	rounds      int
	// budget bounds a peer's pass, and sample is the least that a row runs for in a round.
	budget, sample time.Duration
}

func main() {
	if row := os.Getenv(workerVariable); row != "" {
		exit(work(row, os.Stdin, os.Stdout))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	stop()
	exit(err)
}

func exit(err error) {
	if err != nil && !errors.Is(err, pflag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "peers:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

func run(ctx context.Context, args []string, stdout, progress io.Writer) error {
	o, err := parse(args, progress)
	if err != nil {
		return err
	}
	if o.agent {
		return runAgent(ctx, o, stdout, progress)
	}
	chosen, err := without(o.skip)
	if err != nil {
		return err
	}
	c, err := readCorpus(o.file)
	if err != nil {
		return err
	}
	b, err := newBench(o, progress)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	trials := b.measure(ctx, chosen, c.texts)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	r := newReport(b, c, trials)
	if o.json {
		err = printJSON(stdout, r)
	} else {
		err = r.print(stdout)
	}
	return cmp.Or(err, r.incomplete())
}

func runAgent(ctx context.Context, o options, stdout, progress io.Writer) error {
	b, err := newBench(o, progress)
	if err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)
	tables, err := b.agentRuns(ctx, chosenProxies(o.skip))
	switch {
	case err != nil:
		return err
	case o.json:
		return printJSON(stdout, tables)
	}
	return printAgentTables(stdout, tables, b.pin != nil)
}

func printJSON(w io.Writer, v any) error {
	out := json.NewEncoder(w)
	out.SetIndent("", "  ")
	return out.Encode(v)
}

func parse(args []string, usage io.Writer) (o options, err error) {
	flags := pflag.NewFlagSet("peers", pflag.ContinueOnError)
	flags.SetOutput(usage)
	flags.Usage = func() {
		fmt.Fprintf(usage, "Usage: go run ./test/peers [flags] FILE|--agent\n\n%s", flags.FlagUsages())
	}
	flags.BoolVar(&o.agent, "agent", false, "time a turn of an agent run through our proxy and LiteLLM's, in place of a FILE")
	flags.BoolVar(&o.json, "json", false, "print the results as JSON")
	flags.StringSliceVar(&o.skip, "skip", nil, "`rows` to leave out; \"peers\" leaves out all that need Node or Python")
	flags.StringVar(&o.cache, "cache", "", "the `folder` for the peers (default guardrail-peers in the user's cache folder)")
	flags.StringVar(&o.profile, "profile", "", "a `folder` for a CPU profile of each of our rows in process")
	flags.IntVar(&o.core, "core", 0, "the `number` of the core that every row is pinned to")
	flags.IntVar(&o.rounds, "rounds", 5, "how many turns each row gets")
	flags.DurationVar(&o.budget, "budget", 3*time.Second, "a peer that needs longer for the file runs on a prefix of it")
	flags.DurationVar(&o.sample, "sample", 250*time.Millisecond, "the least time that a row runs for in a turn")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch o.file = flags.Arg(0); {
	case o.agent && (flags.NArg() > 0 || len(o.skip) > 0 && !slices.Equal(o.skip, []string{"peers"})):
		return o, errors.New(`--agent takes no FILE, and can skip only "peers"`)
	case !o.agent && flags.NArg() != 1:
		return o, errors.New(`name one JSON Lines file whose rows have "text", such as test/peers/chinese.jsonl`)
	case o.rounds < 1 || o.budget <= 0 || o.sample <= 0:
		return o, errors.New("--rounds, --budget and --sample must be above zero")
	case o.cache == "":
		dir, err := os.UserCacheDir()
		if err != nil {
			return o, fmt.Errorf("%w; name a folder with --cache", err)
		}
		o.cache = filepath.Join(dir, "guardrail-peers")
	}
	o.cache, err = filepath.Abs(o.cache)
	return o, err
}
