package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/cputime"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

var (
	against = flag.String("against", "", "turn: absolute `path` of another guardrail command to compare with, on chat completions")
	runSize = flag.Int("kib", 500, "turn: size of the history")
	runs    = flag.Int("runs", 3, "turn: conversations, each of which is first sent whole, unmeasured")
	turns   = flag.Int("turns", 60, "turn: measured turns of each conversation")
)

// A contender is a proxy, and the CPU time that its process has spent on the measured turns.
type contender struct {
	name, url, path string
	pid             int
	spent           time.Duration
}

// turn measures what one more turn of a long agent run costs each proxy. They take turns, so that other work on the
// machine slows all alike.
func turn(ctx context.Context, r *rig) error {
	all, err := r.contenders(ctx)
	if err != nil {
		return err
	}
	for _, personal := range []bool{false, true} {
		for seed := range uint64(*runs) {
			if err := r.converseWithAll(ctx, all, llmtest.AgentRun{Seed: seed, Personal: personal}); err != nil {
				return err
			}
		}
		fmt.Printf("CPU for a turn of %d KiB, %s\n", *runSize, map[bool]string{false: "with nothing to mask", true: "with a new address in every tenth result"}[personal])
		for _, c := range all {
			fmt.Printf("  %-28s %6.2f ms", c.name, c.spent.Seconds()*1000/float64(*runs)/float64(*turns))
			if *against != "" {
				fmt.Printf("  %5.1f times cheaper", float64(all[len(all)-1].spent)/float64(c.spent))
			}
			fmt.Println()
		}
		for _, c := range all {
			c.spent = 0
		}
	}
	return nil
}

func (r *rig) contenders(ctx context.Context) (all []*contender, err error) {
	add := func(name, path string, start func() (string, error)) {
		url, failure := start()
		err = errors.Join(err, failure)
		if failure == nil {
			all = append(all, &contender{name: name, url: url, path: path, pid: r.started[len(r.started)-1].Process.Pid})
		}
	}
	add("bare proxy", llmtest.Chat, func() (string, error) { return r.start(ctx, "bare", r.upstream) })
	for _, path := range []string{llmtest.Chat, llmtest.Responses, llmtest.Messages} {
		add("guardrail "+path, path, func() (string, error) { return r.serve(ctx) })
	}
	if *against != "" {
		add("the other command", llmtest.Chat, func() (string, error) { return r.startProgram(ctx, *against, r.serveArgs()...) })
	}
	return all, err
}

func (r *rig) converseWithAll(ctx context.Context, all []*contender, run llmtest.AgentRun) error {
	first := max(0, run.Steps(*runSize<<10)-*turns/2)
	bodies := map[string][]string{}
	for _, c := range all {
		if bodies[c.path] == nil {
			bodies[c.path] = run.Requests(c.path, first, *turns+1)
		}
		if err := r.converse(ctx, c, bodies[c.path]); err != nil {
			return err
		}
	}
	return nil
}

func (r *rig) converse(ctx context.Context, c *contender, bodies []string) error {
	var began time.Duration
	for i, body := range bodies {
		status, answer, err := r.send(ctx, c.url+"/v1"+c.path, body)
		if err != nil || status != http.StatusOK || !strings.Contains(answer, llmtest.NextStep.Text) {
			return errors.Join(err, fmt.Errorf("%s answered %d: %s", c.name, status, answer))
		}
		if i == 0 {
			began = cputime.Of(c.pid)
		}
	}
	c.spent += cputime.Of(c.pid) - began
	return nil
}
