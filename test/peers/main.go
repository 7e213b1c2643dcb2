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
	"time"

	"github.com/spf13/pflag"
)

type options struct {
	file, cache string
	skip        []string
	json        bool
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
		out := json.NewEncoder(stdout)
		out.SetIndent("", "  ")
		err = out.Encode(r)
	} else {
		err = r.print(stdout)
	}
	return cmp.Or(err, r.incomplete())
}

func parse(args []string, usage io.Writer) (o options, err error) {
	flags := pflag.NewFlagSet("peers", pflag.ContinueOnError)
	flags.SetOutput(usage)
	flags.Usage = func() {
		fmt.Fprintf(usage, "Usage: go run ./test/peers [flags] FILE\n\n%s", flags.FlagUsages())
	}
	flags.BoolVar(&o.json, "json", false, "print the results as JSON")
	flags.StringSliceVar(&o.skip, "skip", nil, "`rows` to leave out; \"peers\" leaves out all that need Node or Python")
	flags.StringVar(&o.cache, "cache", "", "the `folder` for the peers (default guardrail-peers in the user's cache folder)")
	flags.IntVar(&o.core, "core", 0, "the `number` of the core that every row is pinned to")
	flags.IntVar(&o.rounds, "rounds", 5, "how many turns each row gets")
	flags.DurationVar(&o.budget, "budget", 3*time.Second, "a peer that needs longer for the file runs on a prefix of it")
	flags.DurationVar(&o.sample, "sample", 250*time.Millisecond, "the least time that a row runs for in a turn")
	if err := flags.Parse(args); err != nil {
		return o, err
	}
	switch o.file = flags.Arg(0); {
	case flags.NArg() != 1:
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
