package match

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"

	"github.com/wasilibs/go-re2"
)

// All of go-re2 shares one heap of 4 GiB (1 GiB on 32-bit systems), and it does not check that an allocation succeeded.
// So each program gets a ceiling, and the ceilings together are kept below the heap's size.
const (
	heapBudget          = min(3<<30, math.MaxInt/3)
	minProgramMemory    = 1 << 20
	maxProgramMemory    = 32 << 20
	memoryByInstruction = 4 << 10

	// A lean program has room for its instructions, but hardly any for a cache.
	leanProgramMemory       = 8 << 10
	leanMemoryByInstruction = 128
)

var heapReserved atomic.Int64

var errNoMemory = errors.New("the memory for patterns is used up; use fewer or smaller patterns")

// A program is an expression compiled by RE2. At its ceiling RE2 turns to a slower method, with the same answers.
type program struct{ re *re2.Regexp }

func leanMemory(size int) int { return leanProgramMemory + size*leanMemoryByInstruction }

// newProgram takes a cache from the budget. The caller has paid for the lean program.
func newProgram(expr string, size int, budget Budget) (p *program, err error) {
	ample := min(minProgramMemory+size*memoryByInstruction, maxProgramMemory)
	cache := budget.takeCache(ample - leanMemory(size))
	memory := leanMemory(size) + cache
	if err := reserve(memory); err != nil {
		budget.caches.Give(int64(cache))
		return nil, err
	}
	free := func(struct{}) {
		release(memory)
		budget.caches.Give(int64(cache))
	}
	defer func() {
		if err != nil {
			free(struct{}{})
		}
	}()
	defer catch(&err)
	re, err := compileRE2(expr, memory)
	if err != nil {
		return nil, fmt.Errorf("%w; simplify it, or raise the guard's memory", err)
	}
	p = &program{re}
	runtime.AddCleanup(p, free, struct{}{})
	return p, nil
}

func (p *program) findAll(s string, n int) (found [][]int, err error) {
	// RE2 works on a copy of the text. The heap beyond the budget is for the small ones.
	if len(s) > maxWindow+1 {
		if err := reserve(len(s)); err != nil {
			return nil, err
		}
		defer release(len(s))
	}
	defer catch(&err)
	found = p.re.FindAllStringIndex(s, n)
	runtime.KeepAlive(p)
	return found, nil
}

// catch turns a trap in RE2, which go-re2 raises as a panic, into an error.
func catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("RE2 failed: %v", cause)
	}
}

func reserve(n int) error {
	return afterCollecting(func() error {
		if heapReserved.Add(int64(n)) > heapBudget {
			release(n)
			return errNoMemory
		}
		return nil
	})
}

func release(n int) { heapReserved.Add(-int64(n)) }
