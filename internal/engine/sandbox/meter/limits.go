package meter

// Limits on what a module declares. wazero allocates for a count before it reads the items.
const (
	maxModuleSize   = 64 << 20
	maxTypes        = 10_000
	maxParams       = 128
	maxResults      = 128
	maxTypeValues   = 200_000 // parameters and results in all types
	maxImports      = 1_000
	maxFunctions    = 100_000
	maxTables       = 16
	maxTableSize    = 1 << 20 // entries, shared evenly among the tables
	maxGlobals      = 10_000
	maxExports      = 50_000
	maxSegments     = 100_000 // of elements, and of data; Go's linker stops at this many
	maxElements     = 1 << 20 // in all segments
	maxNameSize     = 4096
	maxFunctionSize = 2 << 20
	maxLocals       = 50_000
	maxTotalLocals  = 4_000_000
	maxNesting      = 20_000
)

// Limits on what compiling a module is estimated to take.
const (
	// maxCompileTime, in nanoseconds, bounds each function, and what all of them
	// take beyond compileTimePerByte. Real code is estimated at 2000 to 6000.
	maxCompileTime     = 3e9
	compileTimePerByte = 6000
	// maxChecks bounds the checks and calls in a function: the compiler allocates up to 15 KB for each.
	maxChecks = 60_000
)

// The bytes that wazero keeps for each of these, with room for the growth of its slices.
const (
	entryWeight     = 16 // of a table
	referenceWeight = 48 // made anew by each element and each run of ref.func
	globalWeight    = 128
	segmentWeight   = 24
)

func (m *module) footprint() int {
	return m.entries*entryWeight + m.elements*referenceWeight + m.globals*globalWeight + m.segments*segmentWeight
}
