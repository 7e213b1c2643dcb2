// Package sandbox runs guard modules on wazero, with their time, memory and state contained.
//
// # What it adds to wazero
//
//   - Recursion without a loop, and straight-line memory.copy or table.fill, would outlast any deadline. So function
//     entries are metered, bulk operations are charged by length, and every import checks the deadline. Without
//     metering, an endless loop freezes the process at the next garbage collection.
//   - A module of 60 bytes can make the decoder ask for gigabytes, and one large function compiles for many seconds.
//     So counts, locals, tables, sizes and estimated compile time are bounded first, and custom sections dropped.
//   - Endless recursion takes 169 MiB before it traps, and growing memory peaks at several times the limit. So depth
//     is bounded, and address space is reserved.
//   - Sleep ignores the deadline, one write can offer 100 GB, and proc_exit can imitate success. So sleep is ours,
//     the log is capped, and the outcome is decided from the host's state.
//   - Tables, elements and each ref.func allocate for as long as the instance lives, so they count against its memory.
//     poll_oneoff has at most 1,024 events.
//   - Clocks and randomness are real, each module has a runtime to itself, and only listed imports are allowed.
//   - Unexported globals, grown memory, tables and dropped segments would outlive a call. So globals are exported,
//     memory is shrunk again, and a module that changes the others gets a new instance.
//   - A damaged cache entry fails every later compile, and a swapped one runs other code. So the folder is private,
//     and an entry with a wrong checksum is rebuilt.
//   - Extism empties oversized input, hides exits, shares bytes between callers and has an unmetered kernel. So
//     host/extism gives each call a new instance, wants an explicit verdict, and checks stores against the plug-in's blocks.
//
// # What a guard can hold
//
//   - An instance's memory, tables and patterns, with a call's matches, spans, details and copies of its buffers, have
//     the policy's "memory", and 1 MiB more for the host's part. With that unset, the host's part may also take 16
//     times the request's size.
//   - The patterns and word lists of all its instances, cached and uncollected ones included, have "memory" again, and
//     at most an eighth of RE2's 3 GiB. RE2's caches get as much; past that a pattern is slower, not refused.
//   - A call's stack has 8 MiB of estimated frames.
//   - Two calls run for each processor, and four at least. A call waits for twice its timeout, or 1 s if that is more.
//   - A call is overdue after 20 ms, plus 200 ms for each MiB of the request. There is room for 64 of those, with
//     256 MiB among them. They take turns at the processors, and each gets an eighth of its timeout at least.
//   - 256 calls, less the overdue ones, can wait for a model or the store.
//
// The request's text, folded text and JSON, and the union of a chain's patterns, are made once and count against no
// guard. [Quotas] charges all of a tenant's guards to its quotas as well.
//
// # Where it leans on a library's insides
//
// Each has a test that fails if an upgrade breaks it.
//
//   - Shrinking a memory needs wazero to adopt its allocator's slice (memory.go). If not, the instance is replaced.
//   - The cache files machine code under a module with empty functions (hollow.go). If wazero misses it, it is rebuilt.
//   - The cache keeps machine code in a file of its own, which a short-lived process maps (code.go). That sets a private
//     field of wazero v1.12.0. With another version the code stays in wazero's file.
//   - Package match reaches go-re2 v1.13.0 through go:linkname, to bound each pattern's memory and to silence its
//     logging for the whole process. With another version it uses the public API, where a pattern may take 128 MiB.
package sandbox
