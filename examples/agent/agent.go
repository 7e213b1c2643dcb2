package main

import (
	"context"
	"errors"

	"github.com/openai/openai-go/v3"

	"github.com/guardrail/guardrail/host"
)

type agent struct {
	client openai.Client
	model  string
	guards *host.Host
	shop   *shop
}

// answer runs the input guards, the tool loop and the output guards.
func (a agent) answer(ctx context.Context, question string) (string, error) {
	return host.Run[string]{
		Messages: []host.Message{{Role: "user", Content: question}},
		Context:  host.RunContext{Tenant: "demo"},
		Model:    a.loop,
	}.Do(ctx, a.guards)
}

// loop calls the model until it stops asking for tools. The policy's budget is what bounds it.
func (a agent) loop(ctx context.Context, turn *host.Turn) (string, error) {
	run := &turn.Context
	messages := []openai.ChatCompletionMessageParamUnion{
		openai.SystemMessage("You are a shop's support agent. Look an order up before you refund it."),
		openai.UserMessage(turn.Messages[0].Content.(string)),
	}
	for {
		completion, err := a.client.Chat.Completions.New(ctx, openai.ChatCompletionNewParams{Model: a.model, Messages: messages, Tools: tools})
		if err != nil {
			return "", err
		}
		if len(completion.Choices) == 0 {
			return "", errors.New("the model gave no answer")
		}
		reply := completion.Choices[0].Message
		run.Turn++
		run.Usage.InputTokens += completion.Usage.PromptTokens
		run.Usage.OutputTokens += completion.Usage.CompletionTokens
		if len(reply.ToolCalls) == 0 {
			return reply.Content, nil
		}

		messages = append(messages, reply.ToParam())
		for _, call := range reply.ToolCalls {
			run.Messages = messages
			result, err := a.useTool(ctx, host.Tool{ID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments}, *run)
			if refused, ok := errors.AsType[*host.Tripped](err); ok {
				// Told why, the model can explain itself or try another way.
				result = refused.Error()
			} else if err != nil {
				return "", err
			}
			messages = append(messages, openai.ToolMessage(result, call.ID))
		}
		if messages, err = host.TrajectoryAs(ctx, a.guards, messages, *run); err != nil {
			return "", err
		}
		run.Messages = messages
	}
}

func (a agent) useTool(ctx context.Context, tool host.Tool, run host.RunContext) (string, error) {
	tool, err := a.guards.ToolCall(ctx, tool, run)
	if err != nil {
		return "", err
	}
	tool.Result = a.shop.call(tool.Name, tool.Arguments.(string))
	if tool, err = a.guards.ToolResult(ctx, tool, run); err != nil {
		return "", err
	}
	return tool.Result.(string), nil
}
