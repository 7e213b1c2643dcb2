package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"runtime/pprof"
	"slices"
	"testing/fstest"
	"time"

	"github.com/wasilibs/go-re2"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// The driver starts itself with these set, so that our rows are pinned and timed just as the peers are.
const (
	workerVariable  = "GUARDRAIL_PEERS_ROW"
	modulesVariable = "GUARDRAIL_PEERS_MODULES"
)

// floorPattern has no literal prefix to skip to, and no match in real text to stop at.
const floorPattern = `[0-9]{3}-[a-z]{9}-[0-9]{17}`

// work is the Go counterpart of the scripts in runners/.
func work(name string, in io.Reader, out io.Writer) error {
	i := slices.IndexFunc(rows, func(r row) bool { return r.name == name })
	if i < 0 {
		return fmt.Errorf("%s names no row; unset it", workerVariable)
	}
	check, err := newCheck(rows[i])
	if err != nil {
		return err
	}
	// An order without texts keeps the last ones.
	var o order
	for orders := json.NewDecoder(in); orders.More(); {
		if err := orders.Decode(&o); err != nil {
			return err
		}
		p, err := obey(o, check)
		if err != nil {
			return err
		}
		if err := json.NewEncoder(out).Encode(p); err != nil {
			return err
		}
	}
	return nil
}

func obey(o order, check func(string) (bool, error)) (p pass, err error) {
	texts := slices.Repeat(o.Texts[:o.Count], o.Laps)
	p.Flagged = make([]bool, len(texts))
	if o.Profile != "" {
		file, err := os.Create(o.Profile)
		if err != nil {
			return p, err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return p, err
		}
		defer pprof.StopCPUProfile()
	}
	start := time.Now()
	for i, text := range texts {
		if p.Flagged[i], err = check(text); err != nil {
			return p, err
		}
	}
	p.Seconds = time.Since(start).Seconds()
	return p, nil
}

func newCheck(r row) (func(text string) (flagged bool, err error), error) {
	if r.kind == floor {
		pattern := re2.MustCompile(floorPattern)
		return func(text string) (bool, error) { return pattern.MatchString(text), nil }, nil
	}
	var files fs.FS = guardrail.DefaultPolicy
	if r.task.policy != "" {
		files = fstest.MapFS{"guardrail.toml": {Data: []byte(r.task.policy)}}
	}
	ctx := context.Background()
	h, err := host.LoadFS(ctx, files, "guardrail.toml", host.WithCacheDir(os.Getenv(modulesVariable)))
	if err != nil {
		return nil, err
	}
	return func(text string) (bool, error) {
		request := hosttest.Input(text)
		request.Context.Tenant = hosttest.NewTenant()
		return flags(h.Check(ctx, request))
	}, nil
}

// flags reports whether a guard found something. A failure, such as a timeout, is not a finding.
func flags(d host.Decision) (bool, error) {
	if d.Verdict == host.Error {
		return false, errors.New(d.Message)
	}
	return d.Verdict != host.Pass || d.Redacted, nil
}
