package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"go/build"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

var textFile = flag.String("text", "", "interfaces: `path` of a text to cut the inputs from, in place of Go's own source")

// sizes grow tenfold.
var sizes = []int{2 << 10, 20 << 10, 200 << 10, 2000 << 10}

// An entrance is a way in, with a job. Given a text, it prepares a call, which is what gets timed.
type entrance struct {
	name    string
	prepare func(text string) (call func() error)
}

// interfaces times the default policy through each way in, on text that is new each time.
func interfaces(ctx context.Context, r *rig) error {
	source, errSource := sourceText()
	all, errAll := r.entrances(ctx)
	if err := errors.Join(errSource, errAll); err != nil {
		return err
	}
	fmt.Printf("%-34s %8s %8s %8s %8s  %s\n", "median ms", "2 KiB", "20", "200", "2,000", "steepest step")
	var steep []string
	for _, e := range all {
		fmt.Printf("%-34s", e.name)
		var steepest float64
		for i, size := range sizes[1:] {
			step, err := timeStep(e, source, size)
			if err != nil {
				return fmt.Errorf("%s on %d bytes: %w", e.name, size, err)
			}
			if i == 0 {
				fmt.Printf(" %8.2f", step.tenth)
			}
			fmt.Printf(" %8.2f", step.whole)
			steepest = max(steepest, step.whole/step.tenth)
		}
		fmt.Printf("  %.1f times\n", steepest)
		if steepest > 12 {
			steep = append(steep, e.name)
		}
	}
	if steep != nil {
		return fmt.Errorf("ten times the input cost over twelve times as much: %s", strings.Join(steep, "; "))
	}
	return nil
}

// A step is the milliseconds for a text, and for a tenth of it.
type step struct{ whole, tenth float64 }

// timeStep sends stretches of the source whole and in tenths, so that it compares like with like. It returns the pass
// with the median ratio.
func timeStep(e entrance, source string, size int) (step, error) {
	const passes, mostStretches = 5, 5
	all := sizes[len(sizes)-1]
	stretches := min(all/size, mostStretches)
	steps := make([]step, passes)
	for pass := range steps {
		for i := range stretches {
			text := source[i*all/stretches:][:size]
			whole, errWhole := meanTime(e, text, 1)
			tenth, errTenth := meanTime(e, text, 10)
			if err := errors.Join(errWhole, errTenth); err != nil {
				return step{}, err
			}
			steps[pass].whole += whole / float64(stretches)
			steps[pass].tenth += tenth / float64(stretches)
		}
	}
	slices.SortFunc(steps, func(a, b step) int { return cmp.Compare(a.whole/a.tenth, b.whole/b.tenth) })
	return steps[passes/2], nil
}

func meanTime(e entrance, text string, pieces int) (ms float64, _ error) {
	var spent time.Duration
	size := len(text) / pieces
	for i := range pieces {
		call := e.prepare(novel(text[i*size:][:size]))
		began := time.Now()
		if err := call(); err != nil {
			return 0, err
		}
		spent += time.Since(began)
	}
	return spent.Seconds() * 1000 / float64(pieces), nil
}

// novel makes a text one that the host has not seen.
func novel(text string) string { return newWord() + "\n" + strings.ToValidUTF8(text, "") }

func newWord() string { return "n" + strconv.FormatInt(requestsMade.Add(1), 26) }

func sourceText() (string, error) {
	names := []string{*textFile}
	if *textFile == "" {
		names, _ = filepath.Glob(filepath.Join(build.Default.GOROOT, "src", "go", "*", "*.go"))
	}
	var text []byte
	for _, name := range names {
		data, err := os.ReadFile(name)
		if err != nil {
			return "", err
		}
		text = append(text, data...)
	}
	if len(text) == 0 {
		return "", errors.New("there is no text; name a file with -text")
	}
	return strings.Repeat(string(text), sizes[len(sizes)-1]/len(text)+1), nil
}
