package guards

import _ "embed"

// The interpreters of scripts and rules, which are guards too. The caller must not change them.
// Only host/starlark and host/javascript name them, and the linker leaves out what a program does not name.
var (
	//go:embed wasm/starlark.wasm
	Starlark []byte
	//go:embed wasm/javascript.wasm
	JavaScript []byte
)

// Rule describes guard = "rule", which is an expression that Starlark runs.
var Rule = &Manifest{
	Name:    "rule",
	Summary: "Blocks, or asks for approval, when a Starlark expression holds",
	Keys: []Key{
		{Name: "block", Type: "string", Doc: "an expression over messages, output, tool, text and ctx, such as \"len(text) > 2000\""},
		{Name: "ask", Type: "string", Doc: "one that asks for approval, unless block holds too"},
		{Name: "reason", Type: "string", Doc: "what the caller is told"},
	},
}
