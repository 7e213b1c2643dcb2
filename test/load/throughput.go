package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

var (
	rounds = flag.Int("rounds", 7, "throughput: turns that each proxy gets")
	round  = flag.Duration("round", 2*time.Second, "throughput: length of a turn")
	config = flag.String("c", "", "throughput: absolute `path` of a policy, in place of the default")
)

const prose = "We moved the reporting job to the new cluster on Tuesday, and since then it has taken about 40 minutes instead of 15. " +
	"The query plan looks the same, but the logs show that the second step waits on the disk for most of that time. " +
	"Could you suggest what to measure first, and explain how to tell a slow volume from a cache that is simply too small? "

var requestsMade atomic.Int64

// chatRequest is 2 KiB, nearly all of it a user's words, which no other request has. The answer to it has 230 characters.
func chatRequest() string {
	word := newWord()
	return requestOpening + word + " " + requestWords[len(word):] + `"}]}`
}

var (
	requestOpening = `{"model":"m","metadata":{"answer":` + strconv.Quote(prose[:230]) + `},"messages":[{"role":"user","content":"Note `
	requestWords   = strings.Repeat(prose, 6)[:2048-len(requestOpening)-len(` "}]}`)]
)

// throughput alternates between the two proxies, so that other work on the machine slows both alike.
func throughput(ctx context.Context, r *rig) error {
	var args []string
	if *config != "" {
		args = []string{"-c", *config}
	}
	guarded, errGuarded := r.serve(ctx, args...)
	plain, errPlain := r.start(ctx, "bare", r.upstream)
	if err := errors.Join(errGuarded, errPlain); err != nil {
		return err
	}
	var ratios []float64
	for i := range *rounds + 1 {
		plainRate, errPlain := r.rate(ctx, plain)
		guardedRate, errGuarded := r.rate(ctx, guarded)
		if err := errors.Join(errPlain, errGuarded); err != nil {
			return err
		}
		// The first round warms both up.
		if i > 0 {
			ratios = append(ratios, guardedRate/plainRate)
			fmt.Printf("bare %6.0f/s   guardrail %6.0f/s   ratio %.2f\n", plainRate, guardedRate, guardedRate/plainRate)
		}
	}
	slices.Sort(ratios)
	median := ratios[len(ratios)/2]
	if fmt.Printf("median ratio %.2f\n", median); median < 0.7 {
		return errors.New("the target is 0.70")
	}
	return nil
}

func (r *rig) rate(ctx context.Context, base string) (float64, error) {
	var done, failed atomic.Int64
	start := time.Now()
	together(func() bool {
		status, answer, err := r.send(ctx, base+"/v1/chat/completions", chatRequest())
		if done.Add(1); err != nil || status != http.StatusOK || !strings.Contains(answer, prose[:230]) {
			failed.Add(1)
			return false
		}
		return time.Since(start) < *round
	})
	if failed.Load() > 0 {
		return 0, fmt.Errorf("%d requests to %s failed", failed.Load(), base)
	}
	return float64(done.Load()) / time.Since(start).Seconds(), nil
}
