package guardrail

import "embed"

// SDKs holds the sources that guardrail new copies beside a new guard. For Go they include the host's
// packages that guardtest runs, and the versions of what those require.
//
// The patterns name source files, not folders, so that no build product is carried along.
//
//go:embed sdk/rust/Cargo.toml sdk/rust/src/*.rs sdk/assemblyscript/*.ts sdk/c/*.[ch] sdk/zig/*.zig
//go:embed go.mod go.sum abi/*.go sdk/go/guard/*.go sdk/go/guardtest/*.go sdk/go/internal/standin/*.go
//go:embed internal/engine/guest/*.go internal/engine/document/*.go internal/engine/match/*.go internal/engine/suggest/*.go
var SDKs embed.FS
