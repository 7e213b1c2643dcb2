package clients_test

import (
	"context"
	"net/http"

	"github.com/anthropics/anthropic-sdk-go"
	anthropicoption "github.com/anthropics/anthropic-sdk-go/option"
	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/responses"
	"github.com/tidwall/gjson"
)

// A session is a conversation held by one of the official Go clients.
type session interface {
	say(text string)
	answer(callID, result string)
	// step calls the model, and adds its turn to the history.
	step(ctx context.Context) (turn, error)
}

type turn struct{ thinking, text, callID, arguments string }

type setup struct {
	url, system string
	client      *http.Client
	stream      bool
}

var sessions = map[string]func(setup) session{
	"chat": func(s setup) session {
		return &chatSession{setup: s, messages: []openai.ChatCompletionMessageParamUnion{openai.SystemMessage(s.system)}}
	},
	"Responses":                      func(s setup) session { return &responsesSession{setup: s} },
	"Responses held by the provider": func(s setup) session { return &responsesSession{setup: s, held: true} },
	"Messages":                       func(s setup) session { return &messagesSession{setup: s} },
}

func (s setup) openAI() *openai.Client {
	return new(openai.NewClient(option.WithBaseURL(s.url+"/v1"), option.WithAPIKey("k"), option.WithHTTPClient(s.client)))
}

type chatSession struct {
	setup
	messages []openai.ChatCompletionMessageParamUnion
}

func (s *chatSession) say(text string) { s.messages = append(s.messages, openai.UserMessage(text)) }
func (s *chatSession) answer(id, result string) {
	s.messages = append(s.messages, openai.ToolMessage(result, id))
}

func (s *chatSession) step(ctx context.Context) (out turn, err error) {
	params := openai.ChatCompletionNewParams{Model: "m", Messages: s.messages}
	var completion *openai.ChatCompletion
	if s.stream {
		var joined openai.ChatCompletionAccumulator
		stream := s.openAI().Chat.Completions.NewStreaming(ctx, params)
		for stream.Next() {
			joined.AddChunk(stream.Current())
			out.thinking += gjson.Get(stream.Current().RawJSON(), "choices.0.delta.reasoning_content").Str
		}
		completion, err = &joined.ChatCompletion, stream.Err()
	} else if completion, err = s.openAI().Chat.Completions.New(ctx, params); err == nil {
		out.thinking = gjson.Get(completion.RawJSON(), "choices.0.message.reasoning_content").Str
	}
	if err != nil {
		return out, err
	}
	message := completion.Choices[0].Message
	s.messages, out.text = append(s.messages, message.ToParam()), message.Content
	for _, call := range message.ToolCalls {
		out.callID, out.arguments = call.ID, call.Function.Arguments
	}
	return out, nil
}

type responsesSession struct {
	setup
	held     bool
	previous string
	items    []any
	// refused is true while the items can be sent again, or dropped by saying something else.
	refused bool
}

func (s *responsesSession) say(text string) {
	if s.held && s.refused {
		s.items = nil
	}
	s.items = append(s.items, map[string]string{"role": "user", "content": text})
}

func (s *responsesSession) answer(id, result string) {
	s.items = append(s.items, map[string]string{"type": "function_call_output", "call_id": id, "output": result})
}

func (s *responsesSession) step(ctx context.Context) (out turn, err error) {
	params := responses.ResponseNewParams{Model: "m", Instructions: openai.String(s.system)}
	if s.previous != "" {
		params.PreviousResponseID = openai.String(s.previous)
	}
	input := option.WithJSONSet("input", s.items)
	var response *responses.Response
	if s.stream {
		stream := s.openAI().Responses.NewStreaming(ctx, params, input)
		for stream.Next() {
			switch event := stream.Current(); event.Type {
			case "response.output_text.delta":
				out.text += event.Delta
			case "response.reasoning_summary_text.delta":
				out.thinking += event.Delta
			case "response.completed":
				response = &event.Response
			}
		}
		err = stream.Err()
	} else if response, err = s.openAI().Responses.New(ctx, params, input); err == nil {
		out.text, out.thinking = response.OutputText(), gjson.Get(response.RawJSON(), "output.0.summary.0.text").Str
	}
	s.refused = err != nil
	if err != nil {
		return out, err
	}
	if s.held {
		s.items = nil
	}
	if out.text != response.OutputText() {
		out.text += " but the response says " + response.OutputText()
	}
	for _, item := range gjson.Get(response.RawJSON(), "output").Array() {
		if !s.held {
			s.items = append(s.items, item.Value())
		}
		out.callID, out.arguments = item.Get("call_id").Str, item.Get("arguments").Str
	}
	if s.held {
		s.previous = response.ID
	}
	return out, nil
}

type messagesSession struct {
	setup
	messages []anthropic.MessageParam
}

func (s *messagesSession) say(text string) {
	s.messages = append(s.messages, anthropic.NewUserMessage(anthropic.NewTextBlock(text)))
}

func (s *messagesSession) answer(id, result string) {
	s.messages = append(s.messages, anthropic.NewUserMessage(anthropic.NewToolResultBlock(id, result, false)))
}

func (s *messagesSession) step(ctx context.Context) (out turn, err error) {
	client := anthropic.NewClient(anthropicoption.WithBaseURL(s.url), anthropicoption.WithAPIKey("k"), anthropicoption.WithHTTPClient(s.client))
	params := anthropic.MessageNewParams{Model: "m", MaxTokens: 100, System: []anthropic.TextBlockParam{{Text: s.system}}, Messages: s.messages}
	message := &anthropic.Message{}
	if s.stream {
		stream := client.Messages.NewStreaming(ctx, params)
		for err == nil && stream.Next() {
			err = message.Accumulate(stream.Current())
		}
		if err == nil {
			err = stream.Err()
		}
	} else {
		message, err = client.Messages.New(ctx, params)
	}
	if err != nil {
		return out, err
	}
	s.messages = append(s.messages, message.ToParam())
	for _, block := range message.Content {
		out.thinking, out.text = out.thinking+block.Thinking, out.text+block.Text
		if block.Type == "tool_use" {
			out.callID, out.arguments = block.ID, string(block.Input)
		}
	}
	return out, nil
}
