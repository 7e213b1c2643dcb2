// Package cputime reads how much a process has worked. Only Linux tells.
package cputime

import (
	"time"

	"golang.org/x/sys/unix"
)

// Of returns the time of all a process's threads, those that have ended too, or zero if it is unknown.
func Of(pid int) time.Duration {
	// This is the clock that clock_getcpuclockid(3) names.
	const scheduled = 2
	var spent unix.Timespec
	_ = unix.ClockGettime(int32(^pid<<3|scheduled), &spent)
	return time.Duration(spent.Nano())
}
