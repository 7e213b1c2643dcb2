//go:build !linux

// Package cputime reads how much a process has worked. Only Linux tells.
package cputime

import "time"

// Of returns zero.
func Of(int) time.Duration { return 0 }
