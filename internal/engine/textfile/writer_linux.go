package textfile

import (
	"errors"
	"os"
	"syscall"
)

// HasWriter reports whether some process is known to have f, which is open for reading, open for writing.
// Linux tells that to the file's owner, by refusing a lease.
func HasWriter(f *os.File) (found bool) {
	conn, err := f.SyscallConn()
	if err != nil {
		return false
	}
	_ = conn.Control(func(fd uintptr) {
		_, _, errno := syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_RDLCK)
		if errno == 0 {
			_, _, _ = syscall.Syscall(syscall.SYS_FCNTL, fd, syscall.F_SETLEASE, syscall.F_UNLCK)
		}
		found = errors.Is(errno, syscall.EAGAIN) && !isRemote(fd)
	})
	return found
}

// isRemote reports whether the file is on NFS or SMB, which refuse leases for reasons of their own.
func isRemote(fd uintptr) bool {
	const nfs, cifs, smb2 = 0x6969, 0xff534d42, 0xfe534d42
	var fs syscall.Statfs_t
	if syscall.Fstatfs(int(fd), &fs) != nil {
		return true
	}
	kind := uint32(fs.Type)
	return kind == nfs || kind == cifs || kind == smb2
}
