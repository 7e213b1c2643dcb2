package server_test

import (
	"os"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

func blocks(s *servertest.Server, word string) bool {
	return strings.Contains(s.Do(check, input(word)).Body, `"block"`)
}

func watch(t *testing.T, s *servertest.Server) {
	watching := make(chan struct{})
	t.Cleanup(func() { <-watching })
	go func() {
		defer close(watching)
		s.Watch(t.Context())
	}()
}

// watched starts a server that blocks "acorn", once its watcher has seen that policy.
func watched(t *testing.T) *servertest.Server {
	s := servertest.Start(t, words("input", "block", "first"), nil)
	watch(t, s)
	s.Edit(words("input", "block", "birch") + words("input", "block", "acorn"))
	eventually(t, "the first edit", func() bool { return blocks(s, "acorn") })
	time.Sleep(200 * time.Millisecond)
	return s
}

func TestAnEditBeforeTheWatchBeginsIsSeenWhateverTimeItsFileHas(t *testing.T) {
	t.Parallel()
	s := servertest.Start(t, words("input", "block", "first"), nil)
	s.Edit(words("input", "block", "acorn"))
	earlier := time.Now().Add(-time.Hour)
	if err := os.Chtimes(s.PolicyFile, earlier, earlier); err != nil {
		t.Fatal(err)
	}
	watch(t, s)
	eventually(t, "the edit", func() bool { return blocks(s, "acorn") })
}

func TestAnEditThatKeepsTheFilesSizeAndTimeIsSeen(t *testing.T) {
	if runtime.GOOS != "linux" && runtime.GOOS != "darwin" {
		t.Skip("only Linux and macOS tell when a file was really changed")
	}
	t.Parallel()
	s := watched(t)
	before, err := os.Stat(s.PolicyFile)
	if err != nil {
		t.Fatal(err)
	}
	s.Edit(words("input", "block", "birch") + words("input", "block", "cedar"))
	if err := os.Chtimes(s.PolicyFile, before.ModTime(), before.ModTime()); err != nil {
		t.Fatal(err)
	}
	eventually(t, "the edit", func() bool { return blocks(s, "cedar") })
}

func write(t *testing.T, s *servertest.Server, flag int, text string) *os.File {
	f, err := os.OpenFile(s.PolicyFile, os.O_WRONLY|flag, 0)
	if err == nil {
		_, err = f.WriteString(text)
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = f.Close() })
	return f
}

func keepsBlocking(t *testing.T, s *servertest.Server) {
	t.Helper()
	for range 20 {
		time.Sleep(50 * time.Millisecond)
		if !blocks(s, "acorn") {
			t.Fatal("half a policy went live")
		}
	}
}

func TestAPolicyThatIsStillOpenForWritingDoesNotGoLive(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux tells that a file has a writer")
	}
	t.Parallel()
	s := watched(t)
	// This half is longer than the whole was, so only its writer gives it away.
	f := write(t, s, os.O_TRUNC, strings.Repeat(words("input", "block", "cedar"), 3))
	if err := s.Reload(t.Context()); err == nil || !strings.Contains(err.Error(), "half saved") {
		t.Errorf("a reload on request gave %v", err)
	}
	keepsBlocking(t, s)
	if _, err := f.WriteString(words("input", "block", "acorn")); err != nil {
		t.Fatal(err)
	}
	_ = f.Close()
	eventually(t, "the whole policy", func() bool { return blocks(s, "cedar") && blocks(s, "acorn") })
}

func TestAPolicyThatIsSavedInPiecesDoesNotGoLiveBetweenThem(t *testing.T) {
	t.Parallel()
	s := watched(t)
	_ = write(t, s, os.O_TRUNC, words("input", "block", "cedar")).Close()
	keepsBlocking(t, s)
	_ = write(t, s, os.O_APPEND, words("input", "block", "acorn")).Close()
	eventually(t, "the whole policy", func() bool { return blocks(s, "cedar") && blocks(s, "acorn") })
}

func TestAGuardThatIsDeletedInPlaceGoesInTheEnd(t *testing.T) {
	t.Parallel()
	s := watched(t)
	_ = write(t, s, os.O_TRUNC, words("input", "block", "birch")).Close()
	eventually(t, "the shorter policy", func() bool { return !blocks(s, "acorn") })
}
