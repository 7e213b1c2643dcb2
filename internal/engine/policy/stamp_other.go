//go:build !linux && !darwin

package policy

import "io/fs"

func changeTime(fs.FileInfo) int64 { return 0 }
