package cli

import (
	"runtime"
	"runtime/debug"
)

// firstCollection is the setting at which the garbage collector first runs at 64 MiB, in place of 4.
const firstCollection = 1600

// postponeCollection spares a short command the collections of a growing heap, nearly all of which stays in use.
// After the first one they come as usual.
func postponeCollection() {
	usual := debug.SetGCPercent(firstCollection)
	runtime.AddCleanup(new([64]byte), func(percent int) { debug.SetGCPercent(percent) }, usual)
}
