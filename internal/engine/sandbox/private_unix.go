//go:build unix

package sandbox

import (
	"os"
	"syscall"
)

// isPrivate reports whether only this user can write to dir. Whoever can, chooses the machine code that we run.
func isPrivate(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil {
		return false
	}
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && int(stat.Uid) == os.Geteuid() && info.Mode().Perm()&0o022 == 0
}
