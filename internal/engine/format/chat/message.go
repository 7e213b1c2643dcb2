// Package chat knows OpenAI's chat completions, and what the servers that imitate them add.
package chat

import (
	"errors"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Vocabulary reads chat messages. The other formats' messages have the same envelope.
var Vocabulary = transcript.Vocabulary{
	Message: readMessage,
	Blocks: map[string]transcript.Block{
		"text":                transcript.Speech(transcript.ContentField, "text"),
		"refusal":             transcript.Speech(transcript.RefusalField, "refusal", "text"),
		"reasoning.text":      transcript.Speech(transcript.ReasoningField, "text"),
		"reasoning.summary":   transcript.Speech(transcript.ReasoningField, "summary", "text"),
		"reasoning.encrypted": transcript.Encrypted,
		"image_url":           transcript.Media("image_url"),
		"input_audio":         transcript.Media("input_audio", "data"),
		"audio":               transcript.Media("audio", "data", "source"),
		"audio_url":           transcript.Media("audio_url"),
		"video":               transcript.Media("video", "data", "source"),
		"video_url":           transcript.Media("video_url"),
		"file":                transcript.Media("file", "file_data", "file_id", "file_url", "data", "source"),
	},
	Opaque: transcript.KeysOf(
		"id", "type", "role", "object", "model", "format", "detail", "tool_call_id", "file_id", "mime_type", "base64data",
		"finish_reason", "native_finish_reason", "service_tier", "system_fingerprint", "obfuscation", "provider",
		"reasoning_effort", "verbosity", "thought_signature", "reasoning_opaque", "severity",
	),
}

// reasoningKeys are where the various servers put a model's reasoning.
var reasoningKeys = []string{"reasoning", "reasoning_content", "reasoning_text", "reasoning_details", "thinking", "thinking_blocks"}

func readMessage(r *transcript.Reader, message *transcript.Object) {
	content := message.Take("content")
	if content.Kind() == abi.Absent && r.Author() != transcript.Assistant {
		r.Fail(errors.New(`needs "content"`))
	}
	if r.Author() == transcript.Tool {
		r.Result(transcript.ToolUse{
			ID:      message.Take("tool_call_id").Str(),
			Name:    message.Take("name").Str(),
			IsError: message.Take("is_error").IsTrue(),
		}, content)
		content = jsondoc.Value{}
	}
	r.Spoken(content)
	// Most messages have only a role and content.
	if message.AllTaken() {
		r.Content(content)
		return
	}
	for _, key := range reasoningKeys {
		r.ContentAs(transcript.ReasoningField, jsondoc.Value{}, message.Take(key))
	}
	r.Content(content)
	r.ContentAs(transcript.RefusalField, jsondoc.Value{}, message.Take("refusal"))
	audio := r.Open(message.Take("audio"))
	r.ContentAs(transcript.AudioField, jsondoc.Value{}, audio.Take("transcript"))
	readCalls(r, message)
	audio.Skip("data")
	audio.Close()
	message.Skip("logprobs")
	message.Close()
}

func readCalls(r *transcript.Reader, message *transcript.Object) {
	calls := message.Take("tool_calls")
	if calls.IsSet() && calls.Kind() != abi.Array {
		r.Fail(errors.New(`has "tool_calls" that is not a list`))
	}
	for call := range calls.Items() {
		readCall(r, call)
	}
	if call := message.Take("function_call"); call.IsSet() {
		readCall(r, call)
	}
}

// ReadCalls reads a list of calls that came without their message.
func ReadCalls(r *transcript.Reader, calls jsondoc.Value) {
	message := jsondoc.Object{}.Text("role", "assistant").Add("tool_calls", calls.JSON())
	r.Within("assistant", jsondoc.Assembled(message.JSON()), func() {
		for call := range calls.Items() {
			readCall(r, call)
		}
	})
}

// readCall finds the name and the arguments wherever a client would: in the call, or under its function or custom.
func readCall(r *transcript.Reader, v jsondoc.Value) {
	if v.Kind() != abi.Object {
		r.Fail(errors.New("has a tool call that is not an object"))
	}
	call := r.Open(v)
	tool := transcript.ToolUse{ID: call.TakeFirst("call_id", "id").Str()}
	holders := []*transcript.Object{r.Open(call.Take("function")), r.Open(call.Take("custom")), call}
	var arguments []jsondoc.Value
	for _, holder := range holders {
		switch name := holder.Take("name").Str(); {
		case tool.Name == "":
			tool.Name = name
		case name != "":
			tool.Fault = errors.New("a tool call has two names")
		}
		arguments = append(arguments, holder.Take("arguments"), holder.Take("input"), holder.Take("args"))
	}
	r.Call(tool, arguments...)
	for _, holder := range holders {
		holder.Close()
	}
}
