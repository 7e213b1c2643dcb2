package encoder

import (
	"context"
	"errors"
	"math"
	"runtime"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardrail/guardrail/internal/engine/model/encoder/kernel"
)

func loadFastest(t *testing.T, s spec) *Model {
	return loadSpec(t, s, Options{}, kernel.Available()[0])
}

func TestIDsThatTheModelCannotTakeAreRefused(t *testing.T) {
	m := loadFastest(t, spec{Family: "roberta", Head: sequenceHead})
	for want, ids := range map[string][]int32{
		"1 to 160 tokens, and was given 0":   nil,
		"1 to 160 tokens, and was given 161": someIDs(161),
		"token 1 is outside":                 {99, 100},
		"token 0 is outside":                 {-1},
	} {
		_, err := m.Logits(t.Context(), ids)
		wantError(t, err, want)
		_, err = m.Hidden(t.Context(), ids)
		wantError(t, err, want)
	}
}

func TestAModelWithNoHeadGivesNoLogits(t *testing.T) {
	_, err := loadFastest(t, spec{}).Logits(t.Context(), someIDs(3))
	wantError(t, err, "no classification head")
}

func TestWeightsThatOverflowGiveAnErrorAndNoScore(t *testing.T) {
	for _, name := range []string{"attention.self.query.weight", "intermediate.dense.weight", "output.dense.weight"} {
		overflow := func(all tensors) {
			values := all["bert.encoder.layer.0."+name].Values
			for i, v := range values {
				values[i] = float32(math.Copysign(math.MaxFloat32/2, float64(v)))
			}
		}
		for _, kernels := range kernel.Available() {
			m := loadSpec(t, spec{Head: sequenceHead, Edit: overflow}, Options{BF16: true}, kernels)
			_, err := m.Logits(t.Context(), someIDs(9))
			wantError(t, err, "NaN or infinite")
		}
	}
}

func TestConcurrentCallsGiveTheResultsOfLoneOnes(t *testing.T) {
	for _, name := range []string{"bert token", "deberta-v2", "modernbert sequence"} {
		m := loadFastest(t, variants[name])
		var calls sync.WaitGroup
		for tokens := 1; tokens <= 160; tokens += 13 {
			want := compute(t, m, someIDs(tokens)).Logits
			calls.Go(func() {
				for range 3 {
					if got, err := m.Logits(t.Context(), someIDs(tokens)); err != nil || !slices.Equal(got, want) {
						t.Errorf("%s on %d tokens gave another result, or error %v", name, tokens, err)
					}
				}
			})
		}
		calls.Wait()
	}
}

func TestCallsBeyondTheProcessorsWaitAndCanBeCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := loadFastest(t, spec{})
		release := make(chan struct{})
		for range runtime.GOMAXPROCS(0) {
			go func() {
				_, _ = m.run(t.Context(), someIDs(1), func(*pass) []float32 {
					<-release
					return nil
				})
			}()
		}
		synctest.Wait()
		ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
		defer cancel()
		if _, err := m.Hidden(ctx, someIDs(1)); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got error %v", err)
		}
		close(release)
		compute(t, m, someIDs(1))
	})
}

func TestACancelledCallGivesNoResultAndLeavesTheModelWhole(t *testing.T) {
	for _, name := range []string{"bert token", "deberta-v2", "modernbert options"} {
		m := loadFastest(t, variants[name])
		want := compute(t, m, someIDs(70)).Logits
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		for range 20 {
			if got, err := m.Logits(ctx, someIDs(160)); got != nil || !errors.Is(err, context.Canceled) {
				t.Fatalf("%s gave %d logits and error %v", name, len(got), err)
			}
		}
		if !slices.Equal(compute(t, m, someIDs(70)).Logits, want) {
			t.Errorf("%s gives another result afterwards", name)
		}
	}
}

// On one processor, the goroutine that cancels runs only if the pass lets it.
func TestAPassYieldsAndStopsInsideALayer(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	m := loadFastest(t, spec{Layers: 1, MaxTokens: maxTokens})
	ctx, cancel := context.WithCancel(t.Context())
	p := &pass{Model: m}
	p.begin(ctx.Done())
	p.embed(someIDs(maxTokens))
	go cancel()
	p.attend(&m.layers[0])
	lastRow := p.attended.row(maxTokens - 1)
	if !p.cancelled || !slices.Equal(lastRow, make([]float32, len(lastRow))) {
		t.Error("the layer ran to its end")
	}
}

func TestAPassReusesItsScratchMemory(t *testing.T) {
	for name, s := range variants {
		p := &pass{Model: loadSpec(t, s, Options{BF16: true}, kernel.Available()[0])}
		p.encode(someIDs(160))
		ids := someIDs(100)
		if count := testing.AllocsPerRun(3, func() { p.encode(ids) }); count > 0 {
			t.Errorf("%s allocates %v times", name, count)
		}
	}
}
