// Package responses knows OpenAI's Responses API.
package responses

import (
	"strings"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Vocabulary reads the items of the Responses API, and their parts.
var Vocabulary = transcript.Vocabulary{
	Blocks: map[string]transcript.Block{
		"input_text":            transcript.Speech(transcript.ContentField, "text"),
		"output_text":           {Read: readOutputText},
		"summary_text":          transcript.Speech(transcript.ContentField, "text"),
		"reasoning_text":        transcript.Speech(transcript.ContentField, "text"),
		"input_image":           transcript.Media("image_url", "file_id"),
		"computer_screenshot":   transcript.Media("image_url", "file_id"),
		"input_file":            transcript.Media("file_data", "file_id", "file_url"),
		"reasoning":             {Author: transcript.Assistant, Read: readReasoning},
		"compaction":            transcript.Encrypted,
		"compaction_trigger":    {Author: transcript.System, Read: readStrings},
		"item_reference":        {Author: transcript.Assistant, Read: readReference},
		"mcp_approval_response": {Author: transcript.User, Read: readStrings},

		"function_call":        call{arguments: "arguments"}.block(),
		"custom_tool_call":     call{arguments: "input"}.block(),
		"shell_call":           call{name: "shell", arguments: "action"}.block(),
		"local_shell_call":     call{name: "local_shell", arguments: "action"}.block(),
		"apply_patch_call":     call{name: "apply_patch", arguments: "operation"}.block(),
		"computer_call":        call{name: "computer", arguments: "action", more: "actions"}.block(),
		"tool_search_call":     call{name: "tool_search", arguments: "arguments"}.block(),
		"mcp_approval_request": call{arguments: "arguments"}.block(),
		"program":              call{name: "program", arguments: "code", hosted: true}.block(),

		"mcp_call":              call{arguments: "arguments", result: "output", hosted: true}.block(),
		"web_search_call":       call{name: "web_search", arguments: "action", result: "results", hosted: true}.block(),
		"file_search_call":      call{name: "file_search", arguments: "queries", result: "results", hosted: true}.block(),
		"code_interpreter_call": call{name: "code_interpreter", arguments: "code", result: "outputs", hosted: true}.block(),
		"image_generation_call": call{name: "image_generation", arguments: "revised_prompt", media: "result", hosted: true}.block(),

		"function_call_output":    output("output", false),
		"custom_tool_call_output": output("output", false),
		"tool_search_output":      output("tools", true),
		"program_output":          output("result", true),
		"mcp_list_tools":          {Author: transcript.Assistant, Read: readToolList},
		"additional_tools":        {Author: transcript.System, Read: readToolList},
	},
	Unknown: func(itemType string) transcript.Block {
		switch {
		case strings.HasSuffix(itemType, "_call_output"):
			return output("output", true)
		case strings.HasSuffix(itemType, "_call"):
			return transcript.Block{Author: transcript.Assistant, Read: readUnknownCall}
		}
		return transcript.Block{}
	},
	Opaque: transcript.KeysOf(
		"call_id", "item_id", "status", "phase", "namespace", "server_label", "approval_request_id", "container_id", "execution",
		"previous_response_id", "prompt_cache_key", "prompt_cache_retention", "truncation", "authorization", "server_url", "connector_id",
		"partial_image_b64", "output_format", "payer",
	),
}

func readOutputText(r *transcript.Reader, part *transcript.Object) bool {
	text := part.Take("text")
	part.Skip("logprobs")
	r.Text(text)
	return text.IsSet()
}

func readReasoning(r *transcript.Reader, item *transcript.Object) bool {
	for _, key := range []string{"thinking", "summary", "content", "text"} {
		r.ContentAs(transcript.ReasoningField, item.Peek("signature"), item.Take(key))
	}
	return true
}

// readStrings leaves all of an item to be read as other text.
func readStrings(*transcript.Reader, *transcript.Object) bool { return true }

func readToolList(r *transcript.Reader, item *transcript.Object) bool {
	r.Definitions(item.Take("tools"))
	return true
}

// A call describes a type of item that calls a tool, by the keys of its parts.
type call struct {
	// name is the tool's, for an item that names none.
	name string
	// more is another key for the arguments.
	arguments, more string
	// A hosted tool has already run, and its item has the result too.
	hosted        bool
	result, media string
}

func (c call) block() transcript.Block {
	return transcript.Block{Author: transcript.Assistant, Read: c.read}
}

func (c call) read(r *transcript.Reader, item *transcript.Object) bool {
	tool := transcript.ToolUse{ID: item.TakeFirst("call_id", "id").Str(), Name: c.name, Hosted: c.hosted}
	if c.name == "" {
		tool.Name = item.Take("name").Str()
	}
	arguments := []jsondoc.Value{item.Take(c.arguments)}
	if c.more != "" {
		arguments = append(arguments, item.Take(c.more))
	}
	r.Call(tool, arguments...)
	if c.media != "" {
		item.Skip(c.media)
	}
	if c.result == "" {
		return true
	}
	if result := item.TakeFirst(c.result, "error"); result.IsSet() {
		tool.IsError = item.Peek("error").IsSet()
		r.Result(tool, result)
	}
	return true
}

func readUnknownCall(r *transcript.Reader, item *transcript.Object) bool {
	name := strings.TrimSuffix(item.Type(), "_call")
	r.Call(transcript.ToolUse{ID: item.TakeFirst("call_id", "id").Str(), Name: name, Fault: transcript.ErrUnknownCall})
	return true
}

func output(key string, shaped bool) transcript.Block {
	return transcript.Block{Author: transcript.Tool, Read: func(r *transcript.Reader, item *transcript.Object) bool {
		tool := transcript.ToolUse{ID: item.TakeFirst("call_id", "id").Str(), IsError: item.Peek("status").Str() == "failed", Shaped: shaped}
		r.Result(tool, item.Take(key))
		return true
	}}
}
