package server

import (
	"bytes"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/textfile"
)

const (
	// saveWait is how long a file that may be half written must lie still. If it has a writer even then,
	// the reload fails and says so.
	saveWait        = 5 * time.Second
	maxOutlineBytes = 8 << 20
)

// An outline is what it takes to tell later that a file has been cut short.
type outline struct {
	// info is nil for a file that cannot be read.
	info      os.FileInfo
	lines     int
	hasWriter bool
}

func outlineOf(name string) (o outline) {
	// Opening a named pipe would wait for a writer.
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return o
	}
	f, err := os.Open(name)
	if err != nil {
		return o
	}
	defer f.Close()
	o.info, _ = f.Stat()
	o.hasWriter = textfile.HasWriter(f)
	if !strings.EqualFold(filepath.Ext(name), ".wasm") {
		text, _ := textfile.ReadAll(f, maxOutlineBytes)
		o.lines = bytes.Count(bytes.TrimSpace(text), []byte("\n"))
	}
	return o
}

func outlines(files iter.Seq[string]) map[string]outline {
	all := map[string]outline{}
	for name := range files {
		all[name] = outlineOf(name)
	}
	return all
}

// maybeSaving reports whether one of the files, which have not changed for the given time, may be half written.
func maybeSaving(loaded map[string]outline, still time.Duration) bool {
	if still >= saveWait {
		return false
	}
	for name, old := range loaded {
		now := outlineOf(name)
		inPlace := now.info != nil && os.SameFile(old.info, now.info)
		// This is how a paused save looks where its writer cannot be seen, or opens the file anew for each piece.
		cutShort := inPlace && now.lines < old.lines
		if now.hasWriter || cutShort {
			return true
		}
	}
	return false
}
