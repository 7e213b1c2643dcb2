package meter

// Limits on what a module declares.
const (
	maxModuleSize   = 64 << 20
	maxTypes        = 10_000
	maxParams       = 128
	maxResults      = 128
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
	maxLocals       = 20_000
	maxTotalLocals  = 2_000_000
	maxNesting      = 20_000
)
