package match

import (
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/wasilibs/go-re2"
)

// All of go-re2 shares one heap of 4 GiB (1 GiB on 32-bit systems), and it does not check that an allocation succeeded.
// So each program gets a ceiling, and the ceilings together are kept below the heap's size.
const (
	heapBudget          = min(3<<30, math.MaxInt/3)
	minProgramMemory    = 1 << 20
	maxProgramMemory    = 32 << 20
	memoryByInstruction = 4 << 10
)

var heapReserved atomic.Int64

var errNoMemory = errors.New("the memory for patterns is used up; use fewer or smaller patterns")

// A program is an expression compiled by RE2. At its ceiling RE2 turns to a slower method, with the same answers.
type program struct{ re *re2.Regexp }

func newProgram(expr string, size int) (p *program, err error) {
	memory := min(minProgramMemory+size*memoryByInstruction, maxProgramMemory)
	if !reserve(memory) && !reserveAfterCollecting(memory) {
		return nil, errNoMemory
	}
	defer func() {
		if err != nil {
			release(memory)
		}
	}()
	defer catch(&err)
	re, err := compileRE2(expr, memory)
	if err != nil {
		return nil, err
	}
	p = &program{re}
	runtime.AddCleanup(p, release, memory)
	return p, nil
}

func (p *program) findAll(s string, n int) (found [][]int, err error) {
	// RE2 works on a copy of the text. The heap beyond the budget is for the small ones.
	if len(s) > maxWindow+1 {
		if !reserve(len(s)) && !reserveAfterCollecting(len(s)) {
			return nil, errNoMemory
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

func reserve(n int) bool {
	if heapReserved.Add(int64(n)) > heapBudget {
		release(n)
		return false
	}
	return true
}

func release(n int) { heapReserved.Add(-int64(n)) }

// reserveAfterCollecting frees discarded programs. They weigh little on Go's heap, so no collection may be due.
func reserveAfterCollecting(n int) bool {
	runtime.GC()
	for range 20 {
		time.Sleep(time.Millisecond) // cleanups run in the background
		if reserve(n) {
			return true
		}
	}
	return false
}
