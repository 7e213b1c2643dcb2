package meter

// Fuel is counted in plain instructions.
const (
	fuelPerTick = 1 << 21

	costChecked = 3
	costCall    = 32
	costHost    = 256 // leaving native code, for an import or for one of the runtime's own services

	// freeEntry is the most that a function may cost, outside its loops, without
	// charging on entry. The caller's costCall stands in for it.
	freeEntry = 2 * costCall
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
	helperTooDeep
	helperBytes
	helperEntries
	helperGrown
	helperReference
	helperTableGrow
)

var helpers = [...]struct {
	signature int
	body      func(m *module, c code) code
}{
	helperRefuel:  {plainType, (*module).refuel},
	helperTooDeep: {plainType, (*module).tooDeep},
	helperBytes:   {throughType, func(m *module, c code) code { return m.chargeLength(c, bytesPerFuelLog2) }},
	helperEntries: {throughType, func(m *module, c code) code { return m.chargeLength(c, 0) }},
	helperGrown:   {throughType, (*module).grown},

	helperReference: {plainType, (*module).reference},
	helperTableGrow: {throughType, (*module).tableGrow},
}

func (m *module) tooDeep(c code) code { return c.i32(TooDeep).with(opCall, m.tick()) }

func (m *module) refuel(c code) code {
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

func (m *module) reference(c code) code { return c.i32(referenceWeight).with(opCall, m.tick()) }

// tableGrow reports the entries that its argument asks for, and returns it. More than any table can have cost nothing.
func (m *module) tableGrow(c code) code {
	c = c.with(opLocalGet, 0).i32(maxTableSize).op(opI32GtU, opIf, typeEmpty, opElse)
	c = c.with(opLocalGet, 0).i32(entryWeight).op(opI32Mul).with(opCall, m.tick())
	return c.op(opEnd).with(opLocalGet, 0)
}

// code is a sequence of instructions under construction.
type code []byte

func (c code) op(ops ...byte) code          { return append(c, ops...) }
func (c code) with(op byte, index int) code { return appendUnsigned(append(c, op), index) }
func (c code) i32(v int) code               { return appendSigned(append(c, opI32Const), v) }

// ifExhausted subtracts from a global and opens a block that runs if the result is
// negative. It is an else arm because wazero lays the then arm out as the fall-through.
func (c code) ifExhausted(global, cost int) code {
	return c.add(global, -cost).with(opGlobalGet, global).i32(0).op(opI32GeS, opIf, typeEmpty, opElse)
}

func (c code) add(global, v int) code {
	return c.with(opGlobalGet, global).i32(v).op(opI32Add).with(opGlobalSet, global)
}
