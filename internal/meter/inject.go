package meter

// Fuel is counted in plain instructions.
const (
	fuelPerTick = 1 << 21

	costMemory = 3
	costCall   = 32
	costHost   = 256 // leaving native code, for an import or for one of the runtime's own services

	// freeLeaf is the most that a function which calls no other may cost without
	// charging on entry. The caller's costCall stands in for it.
	freeLeaf = 2 * costCall
	// maxRun is the longest path between two charges.
	maxRun = 1024

	bytesPerFuelLog2 = 1
)

// stackSize is the budget for the estimated frames of all calls in progress, in bytes.
const stackSize = 8 << 20

// The injected globals count down, and follow the guest's.
func (m *module) fuel() int  { return m.globals }
func (m *module) stack() int { return m.globals + 1 }

func (m *module) tick() int             { return m.imports }
func (m *module) helper(helper int) int { return len(m.funcs) + 1 + helper }

// The injected types, which follow the guest's.
const (
	tickType    = iota // (i32) -> ()
	plainType          // () -> ()
	throughType        // (i32) -> (i32)
	helperTypeCount

	helperTypes = "\x60\x01\x7f\x00" + "\x60\x00\x00" + "\x60\x01\x7f\x01\x7f"
)

// The injected functions, which follow the guest's.
const (
	helperRefuel = iota
	helperBytes
	helperEntries
	helperGrown
)

var helpers = [...]struct {
	signature int
	body      func(m *module, c code) code
}{
	helperRefuel:  {plainType, (*module).refuel},
	helperBytes:   {throughType, func(m *module, c code) code { return m.chargeLength(c, bytesPerFuelLog2) }},
	helperEntries: {throughType, func(m *module, c code) code { return m.chargeLength(c, 0) }},
	helperGrown:   {throughType, (*module).grown},
}

// refuel runs when either counter has run out.
func (m *module) refuel(c code) code {
	c = c.with(opGlobalGet, m.stack()).ifNegative()
	c = c.i32(TooDeep).with(opCall, m.tick()).op(opUnreachable, opEnd)
	c = c.i32(fuelPerTick).with(opGlobalSet, m.fuel())
	return c.i32(Tick).with(opCall, m.tick())
}

// chargeLength charges for its argument and returns it. It compares before it
// subtracts, since a length near 2³² would wrap around and add fuel.
func (m *module) chargeLength(c code, shift int) code {
	cost := func(c code) code { return c.with(opLocalGet, 0).i32(shift).op(opI32ShrU) }
	c = cost(c).with(opGlobalGet, m.fuel()).op(opI32GtU, opIf, typeEmpty)
	c = c.with(opCall, m.helper(helperRefuel)).op(opElse)
	c = cost(c.with(opGlobalGet, m.fuel())).op(opI32Sub).with(opGlobalSet, m.fuel())
	return c.op(opEnd).with(opLocalGet, 0)
}

// grown reports a failed memory.grow and returns its result.
func (m *module) grown(c code) code {
	c = c.with(opLocalGet, 0).i32(-1).op(opI32Eq, opIf, typeEmpty)
	c = c.i32(GrowFailed).with(opCall, m.tick())
	return c.op(opEnd).with(opLocalGet, 0)
}

type editKind byte

const (
	editCharge  editKind = iota // arg is the fuel
	editCall                    // arg is the function
	editRefFunc                 // arg is the function
	editReturn                  // arg is the body's label
)

// edit replaces the module's bytes in [at, end).
type edit struct {
	at, end int
	kind    editKind
	arg     int
}

// emit appends the scanned body with its edits. A function that calls others
// holds its frame's share of the stack budget while it runs. Its body goes in a
// block, which takes over the body's label, so that every way out gives it back.
func (f *function) emit(c code) code {
	data := f.r.data
	c = append(c, data[f.start:f.code]...)
	switch {
	case f.calls:
		c = c.add(f.stack(), -f.frameSize()).add(f.fuel(), -f.entry)
		c = c.with(opGlobalGet, f.stack()).with(opGlobalGet, f.fuel()).op(opI32Or)
		c = appendSigned(f.refuelIfNegative(c).op(opBlock), f.sig.block)
	case f.entry > freeLeaf:
		c = f.charge(c, f.entry)
	}
	from := f.code
	for _, e := range f.edits {
		c = append(c, data[from:e.at]...)
		from = e.end
		switch e.kind {
		case editCharge:
			c = f.charge(c, e.arg)
		case editCall:
			c = c.with(opCall, e.arg)
		case editRefFunc:
			c = c.with(opRefFunc, e.arg)
		case editReturn:
			if f.calls {
				c = c.with(opBr, e.arg)
			} else {
				c = c.op(opReturn)
			}
		}
	}
	c = append(c, data[from:f.r.pos]...)
	if f.calls {
		c = c.add(f.stack(), f.frameSize()).op(opEnd)
	}
	return c
}

func (m *module) charge(c code, fuel int) code {
	return m.refuelIfNegative(c.add(m.fuel(), -fuel).with(opGlobalGet, m.fuel()))
}

func (m *module) refuelIfNegative(c code) code {
	return c.ifNegative().with(opCall, m.helper(helperRefuel)).op(opEnd)
}

// code is a sequence of instructions under construction.
type code []byte

func (c code) op(ops ...byte) code          { return append(c, ops...) }
func (c code) with(op byte, index int) code { return appendUnsigned(append(c, op), index) }
func (c code) i32(v int) code               { return appendSigned(append(c, opI32Const), v) }
func (c code) ifNegative() code             { return c.i32(0).op(opI32LtS, opIf, typeEmpty) }

func (c code) add(global, v int) code {
	return c.with(opGlobalGet, global).i32(v).op(opI32Add).with(opGlobalSet, global)
}
