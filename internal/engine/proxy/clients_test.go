package proxy_test

import (
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"

	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

var clientPolicy = words("input", "block", "forbidden") + words("input", "block", "rival", "reply = 'Ask me something else.'") +
	words("output", "redact", "acorn") + words("output", "block", "poison") + words("tool_call", "redact", "acorn") +
	words("tool_result", "redact", "oak") + "[[server.keys]]\ntenant = 'acme'\nkey = 'acme-key'"

func TestTheOfficialGoClientWorksUnmodified(t *testing.T) {
	s := servertest.Start(t, clientPolicy, servertest.Parrot)
	client := openai.NewClient(option.WithBaseURL(s.URL+"/v1"), option.WithAPIKey("acme-key"))
	if models, err := client.Models.List(t.Context()); err != nil || models.Data[0].ID != "m" {
		t.Fatalf("got %v, %v", models, err)
	}
	bothWays(t, func(t *testing.T, stream bool) {
		ask := func(messages ...openai.ChatCompletionMessageParamUnion) (*openai.ChatCompletion, error) {
			params := openai.ChatCompletionNewParams{Model: "m", Messages: messages, Tools: []openai.ChatCompletionToolUnionParam{
				openai.ChatCompletionFunctionTool(openai.FunctionDefinitionParam{Name: "search"}),
			}}
			if !stream {
				return client.Chat.Completions.New(t.Context(), params)
			}
			var all openai.ChatCompletionAccumulator
			chunks := client.Chat.Completions.NewStreaming(t.Context(), params)
			for chunks.Next() {
				if !all.AddChunk(chunks.Current()) {
					t.Fatalf("the client refused the chunk %s", chunks.Current().RawJSON())
				}
			}
			return &all.ChatCompletion, chunks.Err()
		}
		answer := func(want string, messages ...openai.ChatCompletionMessageParamUnion) *openai.ChatCompletion {
			t.Helper()
			got, err := ask(messages...)
			if err != nil || got.Choices[0].Message.Content != want {
				t.Fatalf("got %+v, %v; want %q", got, err, want)
			}
			return got
		}
		if got := answer(filler+"an [KEYWORD]", openai.UserMessage(filler+"an acorn")); got.Usage.TotalTokens != 7 || got.Choices[0].FinishReason != "stop" {
			t.Errorf("got %+v", got)
		}
		answer("Ask me something else.", openai.UserMessage("rival"))

		question := openai.UserMessage(`call search {"q":"acorn"}`)
		message := answer("", question).Choices[0].Message
		call := message.ToolCalls[0]
		if call.Function.Name != "search" || call.Function.Arguments != `{"q":"[KEYWORD]"}` {
			t.Errorf("got %+v", call)
		}
		answer("an [KEYWORD]", question, message.ToParam(), openai.ToolMessage("an oak", call.ID))

		_, err := ask(openai.UserMessage("forbidden"))
		if refused, ok := errors.AsType[*openai.Error](err); !ok || refused.StatusCode != 400 || refused.Code != "guardrail_blocked" {
			t.Errorf("got %v", err)
		}
		_, err = ask(openai.UserMessage(filler + "poison"))
		if refused, ok := errors.AsType[*openai.Error](err); ok {
			err = errors.New(refused.Message)
		}
		if err == nil || !strings.Contains(err.Error(), "output guardrail") {
			t.Errorf("got %v", err)
		}
	})
}

func TestTheOfficialPythonClientWorksUnmodified(t *testing.T) {
	python := testenv.Need(t, "python3")
	if exec.Command(python, "-c", "import importlib.metadata as m; m.version('openai')").Run() != nil {
		testenv.Missing(t, "Python's openai package")
	}
	s := servertest.Start(t, clientPolicy, servertest.Parrot)
	if said, err := exec.CommandContext(t.Context(), python, "testdata/client.py", s.URL+"/v1").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, said)
	}
}
