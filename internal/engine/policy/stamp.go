package policy

import (
	"io/fs"
	"os"
	"path/filepath"
)

// A Stamp changes when its file does. One that is missing, or is no regular file, has the zero Stamp.
type Stamp struct {
	modified, size int64
	mode           fs.FileMode
	// changed is when the system last altered the file, which no copy can keep. Only Linux and macOS tell.
	changed int64
	// target is where any links lead.
	target string
}

// StampOf looks at one of the operating system's files.
func StampOf(name string) Stamp {
	info, err := os.Stat(name)
	if err != nil || !info.Mode().IsRegular() {
		return Stamp{}
	}
	target, _ := filepath.EvalSymlinks(name)
	return newStamp(info, target)
}

func newStamp(info fs.FileInfo, target string) Stamp {
	return Stamp{info.ModTime().UnixNano(), info.Size(), info.Mode(), changeTime(info), target}
}

// stamp comes before the first read of a file, so that any later edit shows. Holding the file's time against the clock
// would miss some: a file system's clock lags, and a copy may keep an old time.
func (l *loader) stamp(name string) {
	if _, known := l.Stamps[name]; known || l.files != nil {
		return
	}
	if l.Stamps == nil {
		l.Stamps = map[string]Stamp{}
	}
	l.Stamps[name] = StampOf(name)
}
