package mcp_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type excerpt struct{ Number, Size int }

// newLibrary is a server with one tool, which reads as much as it is asked to from this package's source.
func newLibrary() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "library", Version: "1"}, nil)
	source, _ := os.ReadFile("session.go")
	sdk.AddTool(s, &sdk.Tool{Name: "read"}, func(_ context.Context, _ *sdk.CallToolRequest, e excerpt) (*sdk.CallToolResult, any, error) {
		text := strings.Repeat(string(source), e.Size/len(source)+1)[:e.Size]
		return said(fmt.Sprintf("excerpt %d: %s", e.Number, text)), nil, nil
	})
	return s
}

func serveLibrary() { _ = newLibrary().Run(context.Background(), &sdk.StdioTransport{}) }
