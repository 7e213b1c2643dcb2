package e2e_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// relayed makes one call through guardrail mcp.
func relayed(policy, argument, result string) (serverCalled bool, said string) {
	var called atomic.Bool
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		m, _ := jsondoc.Parse(body)
		if m.Member("method").Str() == "tools/list" {
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":{"tools":[]}}`, m.Member("id").JSON())
			return
		}
		called.Store(true)
		fmt.Fprintf(w, `{"jsonrpc":"2.0","id":1,"result":{"content":[],"structuredContent":%s}}`, result)
	}))
	defer server.Close()
	call := `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"a","arguments":{"b":` + argument + "}}}\n"
	_, said = command(call, "mcp", "-c", policy, "--url", server.URL)
	return called.Load(), said
}

func init() {
	entries["MCP, a call"] = entry{abi.ToolCall, func(_ *testing.T, policy, value string) (bool, string) {
		return relayed(policy, value, "{}")
	}}
	entries["MCP, a result"] = entry{abi.ToolResult, func(_ *testing.T, policy, value string) (bool, string) {
		_, said := relayed(policy, "1", value)
		return strings.Contains(said, canary), said
	}}
}
