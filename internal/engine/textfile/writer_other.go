//go:build !linux

package textfile

import "os"

// HasWriter reports whether some process is known to have f open for writing. Only Linux tells.
func HasWriter(*os.File) bool { return false }
