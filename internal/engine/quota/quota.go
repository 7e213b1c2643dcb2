// Package quota counts what is in use against a limit. Quotas nest: what is taken from one is taken from its parent
// too, so several guards can each have their own and share another.
package quota

import "sync/atomic"

// A Quota is safe for concurrent use. A nil one has no limit.
type Quota struct {
	parent *Quota
	limit  int64
	full   error
	used   atomic.Int64
}

// New returns a quota that refuses, with the error full, to go past limit. The parent may be nil.
func New(parent *Quota, limit int64, full error) *Quota {
	return &Quota{parent: parent, limit: limit, full: full}
}

// Take counts n more. If that is too much here or above, it counts nothing and returns the full quota's error.
func (q *Quota) Take(n int64) error {
	if q == nil {
		return nil
	}
	for {
		used := q.used.Load()
		if n > q.limit-used {
			return q.full
		}
		if q.used.CompareAndSwap(used, used+n) {
			break
		}
	}
	err := q.parent.Take(n)
	if err != nil {
		q.used.Add(-n)
	}
	return err
}

// Give returns n that were taken.
func (q *Quota) Give(n int64) {
	for ; q != nil; q = q.parent {
		q.used.Add(-n)
	}
}

// Spare is Left for what one can do without. It leaves half of each quota to what is needed.
func (q *Quota) Spare(most int64) int64 {
	for ; q != nil; q = q.parent {
		most = min(most, q.limit/2-q.used.Load())
	}
	return max(most, 0)
}

// Left returns how much could be taken now, up to most.
func (q *Quota) Left(most int64) int64 {
	for ; q != nil; q = q.parent {
		most = min(most, q.limit-q.used.Load())
	}
	return most
}
