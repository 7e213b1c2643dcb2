package sqlite

import (
	"bytes"
	"crypto/rand"
	"database/sql"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/state"
	"github.com/guardrail/guardrail/internal/testkit/statetest"
)

func storeAt(t testing.TB, path, prefix string) state.Store {
	s := optin.SQLite(func() (string, error) { return path, nil }, prefix)
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "状态 100% #1", "state.db") }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// direct opens a file as another program would.
func direct(t *testing.T, path string) *sql.DB {
	db, err := sql.Open("sqlite", path)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestSQLiteKeepsTheStoreContract(t *testing.T) {
	// One file serves them all, so this also shows that prefixes keep policies apart.
	path := newPath(t)
	statetest.Run(t, func(t *testing.T) state.Store { return storeAt(t, path, t.Name()) })
}

func TestStoresThatRaceForANewFileAdmitExactlyTheLimit(t *testing.T) {
	path := newPath(t)
	var taken atomic.Int32
	var callers sync.WaitGroup
	for range 8 {
		s := storeAt(t, path, "p")
		for range 25 {
			callers.Go(func() {
				ok, err := s.Take(t.Context(), "k", rand.Text(), 50, time.Hour)
				if err != nil {
					t.Error(err)
				}
				if ok {
					taken.Add(1)
				}
			})
		}
	}
	callers.Wait()
	if taken.Load() != 50 {
		t.Errorf("%d of 200 were taken", taken.Load())
	}
}

func TestOnlyTheUserCanReadTheFiles(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no permission bits")
	}
	made, found := newPath(t), filepath.Join(t.TempDir(), "state.db")
	must(t, os.WriteFile(found, nil, 0o600))
	must(t, os.Chmod(found, 0o666))
	names := []string{filepath.Dir(made)}
	for _, path := range []string{made, found} {
		must(t, storeAt(t, path, "p").Put(t.Context(), "k", []byte("v"), 0))
		names = append(names, path, path+"-wal", path+"-shm")
	}
	for _, name := range names {
		info, err := os.Stat(name)
		must(t, err)
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
	}
}

func TestAFileThatIsNotThisVersionsStoreIsRefused(t *testing.T) {
	execute := func(path, statement string) {
		_, err := direct(t, path).Exec(statement)
		must(t, err)
	}
	for want, prepare := range map[string]func(path string){
		"is damaged":            func(path string) { must(t, os.WriteFile(path, bytes.Repeat([]byte("text"), 999), 0o600)) },
		"not a guardrail store": func(path string) { execute(path, `CREATE TABLE orders (n)`) },
		"is not a file":         func(path string) { must(t, os.Mkdir(path, 0o700)) },
		"upgrade guardrail": func(path string) {
			must(t, storeAt(t, path, "p").Verify(t.Context()))
			execute(path, `PRAGMA user_version = 2`)
		},
	} {
		path := filepath.Join(t.TempDir(), "state.db")
		prepare(path)
		if err := storeAt(t, path, "p").Verify(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestWhatHasExpiredIsSweptAndLeavesNoText(t *testing.T) {
	path, ctx := newPath(t), t.Context()
	const text = "an expired subject"
	first := storeAt(t, path, "p")
	_, err := first.Take(ctx, "k", "1", 1, time.Millisecond)
	must(t, err)
	must(t, first.Put(ctx, "k", []byte(text), time.Millisecond))
	_, _, err = first.Claim(ctx, "b", state.Approval{ID: "1", Subject: []byte(`"` + text + `"`), Expires: time.Now()})
	must(t, err)
	must(t, first.Close())
	time.Sleep(5 * time.Millisecond)

	second := storeAt(t, path, "p")
	must(t, second.Verify(ctx))
	must(t, second.Close())
	file, err := os.ReadFile(path)
	must(t, err)
	if bytes.Contains(file, []byte(text)) {
		t.Error("the file still holds the text")
	}
	db := direct(t, path)
	for _, table := range []string{"events", "counts", "items", "approvals"} {
		var rows int
		must(t, db.QueryRow(`SELECT count(*) FROM `+table).Scan(&rows))
		if rows > 0 {
			t.Errorf("%s has %d rows", table, rows)
		}
	}
}

func BenchmarkTake(b *testing.B) {
	s := storeAt(b, newPath(b), "p")
	take := func() {
		if _, err := s.Take(b.Context(), "k", rand.Text(), 1_000_000, time.Hour); err != nil {
			b.Error(err)
		}
	}
	b.Run("one caller", func(b *testing.B) {
		for b.Loop() {
			take()
		}
	})
	b.Run("32 callers a core", func(b *testing.B) {
		b.SetParallelism(32)
		b.RunParallel(func(pb *testing.PB) {
			for pb.Next() {
				take()
			}
		})
	})
}
