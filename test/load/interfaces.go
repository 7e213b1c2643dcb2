package main

import (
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
		var last, steepest float64
		for _, size := range sizes {
			ms, err := medianTime(e, source, size)
			if err != nil {
				return fmt.Errorf("%s on %d bytes: %w", e.name, size, err)
			}
			if last > 0 {
				steepest = max(steepest, ms/last)
			}
			last = ms
			fmt.Printf(" %8.2f", ms)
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

// medianTime gives each size the same stretch of the source, so that a step compares like with like: the time of a
// small size is the mean over the pieces of that stretch, and the median is over the passes.
func medianTime(e entrance, source string, size int) (ms float64, _ error) {
	const passes, mostPieces = 5, 20
	whole := sizes[len(sizes)-1]
	pieces := min(whole/size, mostPieces)
	var times []float64
	for range passes {
		var spent time.Duration
		for i := range pieces {
			start := i * whole / pieces
			call := e.prepare(novel(source[start : start+size]))
			began := time.Now()
			if err := call(); err != nil {
				return 0, err
			}
			spent += time.Since(began)
		}
		times = append(times, spent.Seconds()*1000/float64(pieces))
	}
	slices.Sort(times)
	return times[passes/2], nil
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
