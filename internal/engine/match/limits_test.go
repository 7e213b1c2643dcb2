package match

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"regexp"
	"runtime/metrics"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/abi"
)

// Left to finish, each of these takes minutes or more.
func TestASlowSearchStopsWhenTimeRunsOut(t *testing.T) {
	run, noise := strings.Repeat("a", 4<<20), strings.Join(wordList(1<<16, "ab", 64, 64), "")
	for _, c := range []struct {
		source string
		syntax abi.Syntax
		text   string
	}{
		{`a*b|a`, abi.Regex, run},
		{`a[ab]{999}c`, abi.Exact, noise},
		{`[ab]*a[ab]{999}c`, abi.Regex, noise},
		{strings.Repeat("好", maxWordRunes-1) + "不", abi.Words, strings.Repeat("好", 4<<20)},
	} {
		p := mustCompile(t, c.source, c.syntax)
		_, err := p.Find(t.Context(), NewText(c.text), nil, math.MaxInt, time.Now().Add(20*time.Millisecond))
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("%.20s with a deadline: got %v", c.source, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		time.AfterFunc(20*time.Millisecond, cancel)
		if _, err = p.Find(ctx, NewText(c.text), nil, math.MaxInt, time.Time{}); !errors.Is(err, context.Canceled) {
			t.Errorf("%.20s cancelled: got %v", c.source, err)
		}
	}
}

func TestASearchThatRanOutOfTimeCanGoOn(t *testing.T) {
	p, text := mustCompile(t, `\d`, abi.Regex), NewText(strings.Repeat("好，", 50_000)+"１")
	if _, err := p.Find(t.Context(), text, nil, 1, time.Unix(1, 0)); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("got %v", err)
	}
	if got := find(t, p, text, 1); !slices.Equal(got, []Range{{300_000, 300_003}}) {
		t.Errorf("got %v", got)
	}
}

func TestRE2KeepsToItsCeiling(t *testing.T) {
	if _, err := newProgram(`\pL{200}`, 0, Budget{}); err == nil {
		t.Error("a program larger than its ceiling was compiled")
	}
}

func TestRE2PrintsNothing(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestRE2KeepsToItsCeiling$").CombinedOutput()
	if err != nil || !strings.HasPrefix(string(out), "PASS") {
		t.Errorf("%v: %s", err, out)
	}
}

func TestRunningOutOfMemoryIsAnError(t *testing.T) {
	p := mustCompile(t, `a`, abi.Regex)
	heapReserved.Add(heapBudget)
	defer release(heapBudget)
	if _, err := Compile(`b`, abi.Regex, Budget{}); !errors.Is(err, errNoMemory) {
		t.Errorf("compiling: got %v", err)
	}
	if _, err := p.Find(t.Context(), NewText(strings.Repeat("a", 2*maxWindow)), nil, 1, time.Time{}); !errors.Is(err, errNoMemory) {
		t.Errorf("searching: got %v", err)
	}
}

// The pattern overflows RE2's cache of states, which the searches share.
func TestAPatternIsSafeForConcurrentUse(t *testing.T) {
	const source = `\ba[ab]{18}\b`
	p := mustCompile(t, source, abi.Regex)
	s := strings.Join(wordList(1500, "ab", 17, 20), " ")
	want := len(regexp.MustCompile(source).FindAllString(s, -1))
	overflowing := mustCompile(t, `a[ab ]{18}c|x`, abi.Regex)
	for i := range 4 {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			text := NewText(s + "x")
			if got := len(find(t, overflowing, text, math.MaxInt)); got != 1 {
				t.Errorf("got %d matches, want 1", got)
			}
			if got := len(find(t, p, NewText(s), math.MaxInt)); got != want {
				t.Errorf("got %d matches, want %d", got, want)
			}
		})
	}
}

func TestManyMatchesDoNotStartAGoroutineEach(t *testing.T) {
	started := func() uint64 {
		sample := []metrics.Sample{{Name: "/sched/goroutines-created:goroutines"}}
		metrics.Read(sample)
		return sample[0].Value.Uint64()
	}
	p := mustCompile(t, `[a-z]{1,64}@[a-z]{1,255}\.[a-z]{2,200}`, abi.Regex)
	for _, gap := range []int{1, 300} {
		const matches = 200
		text := NewText(strings.Repeat("al@ex.com"+strings.Repeat(" ", gap), matches) + strings.Repeat(" ", 12_000))
		before := started()
		if got := len(find(t, p, text, math.MaxInt)); got != matches {
			t.Errorf("got %d matches", got)
		}
		if n := started() - before; n > matches/10 {
			t.Errorf("%d bytes apart: %d goroutines", gap, n)
		}
	}
}
