//go:build !linux

package sandbox

import "os"

func mapCode(*os.File, []byte) bool { return false }
