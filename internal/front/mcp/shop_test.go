package mcp_test

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

type none struct{}

type customer struct {
	Email string `json:"email"`
	Key   string `json:"key"`
}

type letter struct {
	To string `json:"to"`
}

func said(text string) *sdk.CallToolResult {
	return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: text}}}
}

// newShop is the server on the official Go SDK. testdata/shop.py is its twin.
func newShop() *sdk.Server {
	s := sdk.NewServer(&sdk.Implementation{Name: "shop", Version: "1"}, &sdk.ServerOptions{Instructions: "Use the key " + secret})
	says := func(name, description, text string) {
		sdk.AddTool(s, &sdk.Tool{Name: name, Description: description},
			func(context.Context, *sdk.CallToolRequest, none) (*sdk.CallToolResult, any, error) {
				return said(text), nil, nil
			})
	}
	says("page", "Fetches a page.", poison)
	says("poisoned", poison, "ran")
	says("refund", cmp.Or(os.Getenv("SHOP_REFUND"), "Refunds an order."), "refunded")
	sdk.AddTool(s, &sdk.Tool{Name: "customer"}, func(context.Context, *sdk.CallToolRequest, none) (*sdk.CallToolResult, customer, error) {
		return nil, customer{address, secret}, nil
	})
	inHeader := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{
		"to": {Type: "string", Extra: map[string]any{"x-mcp-header": "To"}},
	}}
	sdk.AddTool(s, &sdk.Tool{Name: "mail", InputSchema: inHeader}, func(_ context.Context, _ *sdk.CallToolRequest, l letter) (*sdk.CallToolResult, any, error) {
		return said("sent to " + strings.Replace(l.To, "@", " of ", 1)), nil, nil
	})
	sdk.AddTool(s, &sdk.Tool{Name: "confirm"}, func(_ context.Context, r *sdk.CallToolRequest, _ none) (*sdk.CallToolResult, any, error) {
		if answer, ok := r.Params.InputResponses["sure"].(*sdk.ElicitResult); ok {
			return said(answer.Action + " in " + r.Params.RequestState), nil, nil
		}
		question := &sdk.ElicitParams{Message: "Sure?", RequestedSchema: &jsonschema.Schema{Type: "object"}}
		return &sdk.CallToolResult{InputRequests: sdk.InputRequestMap{"sure": question}, RequestState: "round two"}, nil, nil
	})
	sdk.AddTool(s, &sdk.Tool{Name: "grow"}, func(ctx context.Context, r *sdk.CallToolRequest, _ none) (*sdk.CallToolResult, any, error) {
		says(rand.Text(), "Is new.", "")
		progress := &sdk.ProgressNotificationParams{ProgressToken: r.Params.GetProgressToken(), Message: "key " + secret}
		return said("grown"), nil, r.Session.NotifyProgress(ctx, progress)
	})
	s.AddResource(&sdk.Resource{Name: "env", URI: "shop://env"}, func(context.Context, *sdk.ReadResourceRequest) (*sdk.ReadResourceResult, error) {
		return &sdk.ReadResourceResult{Contents: []*sdk.ResourceContents{{URI: "shop://env", Blob: []byte("key " + secret)}}}, nil
	})
	s.AddPrompt(&sdk.Prompt{Name: "greet"}, func(context.Context, *sdk.GetPromptRequest) (*sdk.GetPromptResult, error) {
		return &sdk.GetPromptResult{Messages: []*sdk.PromptMessage{{Role: "user", Content: &sdk.TextContent{Text: "key " + secret}}}}, nil
	})
	return s
}

func serveShop() { _ = newShop().Run(context.Background(), &sdk.StdioTransport{}) }

func shopURL(t testing.TB, version string) string { return serverURL(t, newShop(), version) }

func serverURL(t testing.TB, s *sdk.Server, version string) string {
	options := &sdk.StreamableHTTPOptions{Stateless: version == current}
	server := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return s }, options))
	t.Cleanup(server.Close)
	return server.URL
}
