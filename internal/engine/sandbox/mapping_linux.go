package sandbox

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// mapCode puts f in the place of code, which must be a whole mapping, and reports whether it could.
// A file system that forbids running its files refuses before the old mapping is touched.
func mapCode(f *os.File, code []byte) bool {
	_, err := unix.MmapPtr(int(f.Fd()), 0, unsafe.Pointer(unsafe.SliceData(code)), uintptr(len(code)),
		unix.PROT_READ|unix.PROT_EXEC, unix.MAP_PRIVATE|unix.MAP_FIXED|unix.MAP_POPULATE)
	return err == nil
}
