package local

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/fstest"
	"testing/synctest"
	"time"
	"weak"

	"pgregory.net/rapid"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/testkit/encodertest"
)

func tiny(t *testing.T, spec encodertest.Spec, namesAndContents ...string) fstest.MapFS {
	files := encodertest.Files(t, spec)
	files["vocab.txt"] = &fstest.MapFile{Data: []byte("[UNK]\n[CLS]\n[SEP]\na\nb\n")}
	for pair := range slices.Chunk(namesAndContents, 2) {
		files[pair[0]] = &fstest.MapFile{Data: []byte(pair[1])}
	}
	return files
}

func mustOpen(t *testing.T, config model.Config) *Model {
	t.Helper()
	m, err := Open(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestAScoreIsTheSoftmaxOrTheSigmoidOfTheLabelsLogit(t *testing.T) {
	for _, multi := range []bool{false, true} {
		files := tiny(t, encodertest.Spec{Head: encodertest.Sequence, MultiLabel: multi})
		m := mustOpen(t, model.Config{Kind: model.Classifier, Label: "Positive", Source: model.Source{Path: ".", Files: files}})
		logits, _ := m.encoder.Logits(t.Context(), []int32{1, 3, 4, 2})
		margin := float64(logits[1] - logits[0])
		if multi {
			margin = float64(logits[1])
		}
		found, err := m.Classify(t.Context(), " a b")
		if err != nil || math.Abs(*found[0].Score-1/(1+math.Exp(-margin))) > 1e-6 || found[0].Start != 1 || found[0].End != 4 {
			t.Errorf("multi-label %t: %+v, %v", multi, found, err)
		}
	}
}

func TestPoolingFollowsTheModelsFiles(t *testing.T) {
	const modules = `[{"type":"x.Transformer","path":""},{"type":"x.Pooling","path":"1_Pooling"}]`
	for config, want := range map[string]pooling{
		`{"pooling_mode_cls_token":true,"pooling_mode_mean_tokens":false}`: firstToken,
		`{"pooling_mode_cls_token":false,"pooling_mode_mean_tokens":true}`: meanToken,
		`{"pooling_mode":"cls"}`: firstToken,
	} {
		files := tiny(t, encodertest.Spec{}, modulesFile, modules, poolingFile, config, sentenceFile, `{"max_seq_length":20}`)
		m := mustOpen(t, model.Config{Kind: model.Embedding, Source: model.Source{Path: ".", Files: files}})
		states, _ := m.encoder.Hidden(t.Context(), []int32{1, 3, 2})
		first, _ := Direction([][]float32{states[:m.info.Hidden]})
		v, err := m.vector(t.Context(), []int32{1, 3, 2})
		if err != nil || slices.Equal(v, first) != (want == firstToken) || math.Abs(dot(v, v)-1) > 1e-5 {
			t.Errorf("%s: %v, %v", config, v, err)
		}
		if got := m.Split(strings.Repeat("a ", 30)); !slices.Equal(got, [][2]int{{0, 35}, {28, 59}}) {
			t.Errorf("30 tokens were split as %v", got)
		}
	}
}

func TestWeightsAreSharedUntilTheirFilesChangeAndFreedWithTheirLastUser(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, tiny(t, encodertest.Spec{})); err != nil {
		t.Fatal(err)
	}
	config := model.Config{Kind: model.Embedding, Source: model.Source{Path: folder}}
	first := mustOpen(t, config)
	runtime.GC()
	if mustOpen(t, config).network != first.network {
		t.Error("the same files were read again")
	}
	if err := os.Chtimes(filepath.Join(folder, "model.safetensors"), time.Time{}, time.Now().Add(time.Hour)); err != nil {
		t.Fatal(err)
	}
	if mustOpen(t, config).network == first.network {
		t.Error("a changed file was not read again")
	}
	old := weak.Make(first.network)
	runtime.GC()
	if old.Value() != nil {
		t.Error("weights that nothing uses are kept")
	}
}

func TestWindowsOverlapAndEachTokenIsOwnedByOne(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		count, room := rapid.IntRange(0, 3000).Draw(t, "count"), rapid.IntRange(minRoom, 600).Draw(t, "room")
		all, covered := windows(count, room), 0
		for i, w := range all {
			own := ownPart(all, i)
			if w.end-w.start > room || i > 0 && all[i-1].end-w.start != min(room/4, maxOverlap) {
				t.Fatalf("window %d of %v", i, all)
			}
			if own.start != covered || own.start < w.start || own.end > w.end {
				t.Fatalf("window %v owns %v after %d", w, own, covered)
			}
			covered = own.end
		}
		if covered != count {
			t.Fatalf("%d tokens are covered", covered)
		}
	})
}

// busiest runs texts of so many windows together, and returns the most passes at once and when each text ended.
func busiest(s *scheduler, windows ...int) (most int, ends []time.Duration) {
	var mu sync.Mutex
	var texts sync.WaitGroup
	running, start := 0, time.Now()
	count := func(change int) {
		mu.Lock()
		defer mu.Unlock()
		running += change
		most = max(most, running)
	}
	ends = make([]time.Duration, len(windows))
	for i, n := range windows {
		texts.Go(func() {
			_ = s.each(context.Background(), n, func(context.Context, int) error {
				count(1)
				time.Sleep(time.Second)
				count(-1)
				return nil
			})
			ends[i] = time.Since(start)
		})
		synctest.Wait()
	}
	texts.Wait()
	return most, ends
}

func TestALongTextAloneUsesEveryCoreButManyTextsLeaveOneFree(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		if most, _ := busiest(newScheduler(4), 20); most != 4 {
			t.Errorf("a long text used %d cores", most)
		}
		if most, _ := busiest(newScheduler(4), 1, 1, 1, 1, 1, 1, 1, 1); most != 3 {
			t.Errorf("many texts used %d cores", most)
		}
		if _, ends := busiest(newScheduler(2), 100, 1); ends[1] > 3*time.Second {
			t.Errorf("a short text behind a long one took %s", ends[1])
		}
	})
}

func TestCancellingStopsBeforeTheNextWindow(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	var passes atomic.Int32
	err := newScheduler(1).each(ctx, 100, func(context.Context, int) error {
		passes.Add(1)
		cancel()
		return nil
	})
	if !errors.Is(err, context.Canceled) || passes.Load() > 2 {
		t.Errorf("%v after %d passes", err, passes.Load())
	}
}
