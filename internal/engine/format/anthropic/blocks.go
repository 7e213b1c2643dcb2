// Package anthropic knows Anthropic's Messages API.
package anthropic

import (
	"strings"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Vocabulary reads Anthropic's content blocks.
var Vocabulary = transcript.Vocabulary{
	Blocks: map[string]transcript.Block{
		"thinking":          transcript.Speech(transcript.ReasoningField, "thinking", "text"),
		"redacted_thinking": transcript.Encrypted,
		"compaction":        transcript.Speech(transcript.ReasoningField, "content"),
		"tool_use":          call(false),
		"server_tool_use":   call(true),
		"mcp_tool_use":      call(true),
		"tool_result":       result(false),
		"image":             transcript.Media("source", "image", "data"),
		"document":          {Read: readDocument},
		"search_result":     {Read: readSearchResult},
	},
	// Each tool that the provider runs has a type of result, and there are more with every release.
	Unknown: func(blockType string) transcript.Block {
		switch {
		case strings.HasSuffix(blockType, "_tool_result"):
			return result(true)
		case isCall(blockType):
			return transcript.Block{Author: transcript.Assistant, Read: readUnknownCall}
		}
		return transcript.Block{}
	},
	Opaque: transcript.KeysOf(
		"signature", "encrypted_content", "encrypted_index", "encrypted_stdout", "tool_use_id", "tool_id", "media_type", "ttl",
		"server_name", "stop_reason", "authorization_token", "inference_geo", "error_code", "effort", "display", "speed",
	),
}

func call(hosted bool) transcript.Block {
	return transcript.Block{Author: transcript.Assistant, Read: func(r *transcript.Reader, block *transcript.Object) bool {
		tool := transcript.ToolUse{ID: block.Take("id").Str(), Name: block.Take("name").Str(), Hosted: hosted}
		r.Call(tool, block.Take("input"), block.Take("arguments"), block.Take("args"))
		return true
	}}
}

func readUnknownCall(r *transcript.Reader, block *transcript.Object) bool {
	r.Call(transcript.ToolUse{ID: block.Take("id").Str(), Name: block.Take("name").Str(), Fault: transcript.ErrUnknownCall})
	return true
}

func result(hosted bool) transcript.Block {
	return transcript.Block{Author: transcript.Tool, Read: func(r *transcript.Reader, block *transcript.Object) bool {
		r.Result(transcript.ToolUse{
			ID:      block.Take("tool_use_id").Str(),
			Name:    block.Take("name").Str(),
			IsError: block.Take("is_error").IsTrue(),
			Hosted:  hosted,
		}, block.Take("content"))
		return true
	}}
}

func readDocument(r *transcript.Reader, block *transcript.Object) bool {
	source := r.Open(block.TakeFirst("source", "document", "data"))
	if !source.IsSet() {
		return false
	}
	for _, key := range []string{"title", "context", "text"} {
		r.Text(block.Take(key))
	}
	switch source.Type() {
	case "text":
		r.Text(source.Take("data"))
	case "content":
		r.Content(source.Take("content"))
	}
	return true
}

func readSearchResult(r *transcript.Reader, block *transcript.Object) bool {
	r.Text(block.Take("title"))
	r.Content(block.Take("content"))
	return true
}

// Usage reads a message's count of tokens.
func Usage(v jsondoc.Value) transcript.Usage {
	return transcript.Usage{
		InputTokens:      v.Member("input_tokens").Int(),
		OutputTokens:     v.Member("output_tokens").Int(),
		CacheReadTokens:  v.Member("cache_read_input_tokens").Int(),
		CacheWriteTokens: v.Member("cache_creation_input_tokens").Int(),
	}
}
