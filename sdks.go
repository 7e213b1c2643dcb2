package guardrail

import "embed"

// SDKs holds the sources that guardrail new copies beside a new guard.
//
// The patterns name source files, not folders, so that no build product is carried along.
//
//go:embed sdk/rust/Cargo.toml sdk/rust/src/*.rs sdk/assemblyscript/*.ts sdk/c/*.[ch] sdk/zig/*.zig sdk/js/*.ts sdk/starlark/*.pyi
//go:embed go.mod abi/*.go sdk/go/guard/*.go sdk/go/internal/standin/*.go
var SDKs embed.FS
