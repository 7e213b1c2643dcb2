package llmtest

import "encoding/json"

func (r *reply) blocks() []object {
	blocks := []object{}
	if r.Thinking != "" {
		blocks = append(blocks, object{"type": "thinking", "thinking": r.Thinking, "signature": Signature})
	}
	if r.Text != "" {
		blocks = append(blocks, object{"type": "text", "text": r.Text})
	}
	if r.Tool != "" {
		blocks = append(blocks, object{"type": "tool_use", "id": r.id("toolu_"), "name": r.Tool, "input": json.RawMessage(r.Arguments)})
	}
	return blocks
}

func (r *reply) message() object {
	reason := "end_turn"
	if r.Tool != "" {
		reason = "tool_use"
	}
	return object{
		"id": r.id("msg_"), "type": "message", "role": "assistant", "model": "m", "content": r.blocks(),
		"stop_reason": reason, "stop_sequence": nil, "usage": object{"input_tokens": 3, "output_tokens": 4},
	}
}

func (r *reply) streamMessage() {
	whole := r.message()
	r.send(object{"type": "message_start", "message": with(whole, "content", []any{}, "stop_reason", nil)})
	r.send(object{"type": "ping"})
	for i, block := range r.blocks() {
		deltas := func(kind, key string, pieces ...string) {
			for _, piece := range pieces {
				r.send(object{"type": "content_block_delta", "index": i, "delta": object{"type": kind, key: piece}})
			}
		}
		start := func(pairs ...any) {
			r.send(object{"type": "content_block_start", "index": i, "content_block": with(block, pairs...)})
		}
		switch block["type"] {
		case "thinking":
			start("thinking", "", "signature", "")
			deltas("thinking_delta", "thinking", r.split(r.Thinking)...)
			deltas("signature_delta", "signature", Signature)
		case "text":
			start("text", "")
			deltas("text_delta", "text", r.split(r.Text)...)
		default:
			start("input", object{})
			deltas("input_json_delta", "partial_json", r.split(r.Arguments)...)
		}
		r.send(object{"type": "content_block_stop", "index": i})
	}
	r.send(object{"type": "message_delta", "delta": object{"stop_reason": whole["stop_reason"], "stop_sequence": nil}, "usage": object{"output_tokens": 4}})
	r.send(object{"type": "message_stop"})
}
