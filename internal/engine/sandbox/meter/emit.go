package meter

import "slices"

// A charge costs about as much as a small loop's whole body, so such a loop is
// unrolled and pays once for several passes.
const (
	unrolledFuel    = 256 // what the passes should add up to
	maxPasses       = 8
	maxUnrolledBody = 256  // bytes
	maxCopied       = 8192 // bytes added to one function, after which its loops are left alone
)

type editKind uint8

const (
	editCharge    editKind = iota // arg is the fuel
	editLoop                      // arg is the fuel for a pass
	editUnroll                    // likewise; the loop's edits follow, up to an editUnrollEnd
	editUnrollEnd                 // the loop's end
	editLabel                     // arg is a label outside the innermost loop
	editReturn                    // arg is the body's label
	editCall                      // arg is the function
	editRefFunc                   // arg is the function
)

// edit replaces the module's bytes in [at, end).
type edit struct {
	at, end int
	arg     int
	kind    editKind
	passes  uint8
}

// emit appends the scanned body with its edits. A function that calls others
// holds its frame's share of the stack budget while it runs. Its body goes in a
// block, which takes over the body's label, so that every way out gives it back.
func (f *function) emit(c code) code {
	c = append(c, f.r.data[f.start:f.code]...)
	if f.calls {
		c = c.ifExhausted(f.stack(), f.frameSize()).with(opCall, f.helper(helperTooDeep)).op(opUnreachable, opEnd)
	}
	if entry := f.regions[0]; entry.calls || entry.longest > freeEntry {
		c = f.charge(c, entry.longest).op(opEnd)
	}
	if !f.calls {
		return f.splice(c, f.code, f.r.pos, f.edits, 0)
	}
	c = f.splice(appendSigned(c.op(opBlock), f.sig.block), f.code, f.r.pos, f.edits, 0)
	return c.add(f.stack(), f.frameSize()).op(opEnd)
}

// splice appends the instructions in [from, to), which now have some extra blocks around them.
func (f *function) splice(c code, from, to int, edits []edit, extra int) code {
	data := f.r.data
	for i := 0; i < len(edits); i++ {
		e := edits[i]
		c = append(c, data[from:e.at]...)
		switch e.kind {
		case editCharge:
			c = f.charge(c, e.arg).op(opEnd)
		case editLoop:
			c = f.loopHead(c, e, e.arg)
		case editUnroll:
			n := slices.IndexFunc(edits[i:], func(e edit) bool { return e.kind == editUnrollEnd })
			c = f.unroll(c, e, edits[i+1:i+n], edits[i+n])
			i += n
		case editLabel:
			c = appendUnsigned(c, e.arg+extra)
		case editReturn:
			if f.calls {
				c = c.with(opBr, e.arg+extra)
			} else {
				c = c.op(opReturn)
			}
		case editCall:
			c = c.with(opCall, e.arg)
		case editRefFunc:
			c = c.with(opRefFunc, e.arg)
		}
		from = edits[i].end
	}
	return append(c, data[from:to]...)
}

// charge leaves open the block that refuels.
func (f *function) charge(c code, fuel int) code {
	return c.ifExhausted(f.fuel(), fuel).with(opCall, f.helper(helperRefuel))
}

// loopHead restarts the loop after refuelling. Falling through would join the hot
// path, where wazero would then shuffle every register that the call clobbers.
func (f *function) loopHead(c code, head edit, fuel int) code {
	c = append(c, f.r.data[head.at:head.end]...)
	return f.charge(c, fuel).with(opBr, 1).op(opEnd)
}

// unroll appends
//
//	block $done
//	  loop
//	    charge
//	    block BODY br $done end   for each pass but the last
//	    BODY
//	  end
//	end
//
// A branch that continued the loop now ends its copy's block and so starts the next copy.
func (f *function) unroll(c code, head edit, edits []edit, end edit) code {
	blockType := f.r.data[head.at+1 : head.end]
	c = f.loopHead(c.op(opBlock).op(blockType...), head, head.arg*int(head.passes))
	for range head.passes - 1 {
		c = f.splice(c.op(opBlock, typeEmpty), head.end, end.at, edits, 2).with(opBr, 2).op(opEnd)
	}
	return f.splice(c, head.end, end.at, edits, 1).op(opEnd, opEnd)
}
