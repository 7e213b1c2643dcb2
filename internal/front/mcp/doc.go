// Package mcp stands between an MCP client and a server, and guards what passes.
//
// Messages stay raw JSON-RPC, so a field that no revision knows survives, and its text is checked like any other.
// A call goes
//
//	ServeStdio or Handler      reads it from the client
//	session.callTool           looks up the tool's definition, then runs the trajectory and tool_call guards
//	Child or Remote            takes it to the server, and brings back the answer
//	judge.toolAnswer           runs the tool_result guards
//
// A session is one run: it has the masks, the calls so far and the tools' definitions. Its checks take turns,
// so that each sees all the calls before it, but the server works on calls side by side.
package mcp
