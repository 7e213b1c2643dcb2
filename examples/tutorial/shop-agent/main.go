// Command shop-agent is the agent of docs/getting-started.md. It knows nothing of guardrail, and its tools only pretend.
// The client reads OPENAI_API_KEY and OPENAI_BASE_URL.
//
//	shop-agent "Where is the order of kim@example.org?"
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/openai/openai-go/v3"
)

const maxTurns = 10

var tools = []openai.ChatCompletionToolUnionParam{
	tool("find_order", "email", "string"),
	tool("refund", "amount", "number"),
}

var results = map[string]string{
	"find_order": "The order has shipped.",
	"refund":     "The money is on its way.",
}

func tool(name, argument, kind string) openai.ChatCompletionToolUnionParam {
	properties := map[string]any{argument: map[string]string{"type": kind}}
	return openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{
		Name:       name,
		Parameters: openai.FunctionParameters{"type": "object", "properties": properties},
	})
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 2 {
		log.Fatal(`usage: shop-agent "QUESTION"`)
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

// run prints each call that the model makes, and then its answer.
func run(ctx context.Context, question string) error {
	client := openai.NewClient()
	request := openai.ChatCompletionNewParams{Model: "gpt-4o-mini", Tools: tools}
	request.Messages = append(request.Messages, openai.UserMessage(question))
	for range maxTurns {
		completion, err := client.Chat.Completions.New(ctx, request)
		if err != nil {
			return err
		}
		if len(completion.Choices) == 0 {
			break
		}
		reply := completion.Choices[0].Message
		if len(reply.ToolCalls) == 0 {
			fmt.Println("answer:", reply.Content)
			return nil
		}
		request.Messages = append(request.Messages, reply.ToParam())
		for _, call := range reply.ToolCalls {
			fmt.Println("tool:", call.Function.Name, call.Function.Arguments)
			request.Messages = append(request.Messages, openai.ToolMessage(results[call.Function.Name], call.ID))
		}
	}
	return errors.New("the model gave no answer")
}
