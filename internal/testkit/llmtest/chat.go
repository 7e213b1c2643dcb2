package llmtest

var chatUsage = object{"prompt_tokens": 3, "completion_tokens": 4, "total_tokens": 7}

func (r *reply) chatEnvelope(kind string, choices ...object) object {
	return object{"id": r.id("chatcmpl-"), "object": kind, "created": 1700000000, "model": "m", "choices": append([]object{}, choices...)}
}

func (r *reply) finishReason() string {
	if r.Tool != "" {
		return "tool_calls"
	}
	return "stop"
}

func (r *reply) chatCalls(arguments string) []object {
	return []object{{"index": 0, "id": r.id("call_"), "type": "function", "function": object{"name": r.Tool, "arguments": arguments}}}
}

func (r *reply) completion() object {
	message := object{"role": "assistant", "content": r.Text}
	if r.Thinking != "" {
		message["reasoning_content"] = r.Thinking
	}
	if r.Tool != "" {
		message["tool_calls"] = r.chatCalls(r.Arguments)
	}
	return with(r.chatEnvelope("chat.completion", object{"index": 0, "message": message, "finish_reason": r.finishReason()}), "usage", chatUsage)
}

func (r *reply) streamCompletion() {
	const kind = "chat.completion.chunk"
	delta := func(delta object) { r.send(r.chatEnvelope(kind, object{"index": 0, "delta": delta})) }
	delta(object{"role": "assistant"})
	for _, piece := range r.split(r.Thinking) {
		delta(object{"reasoning_content": piece})
	}
	for _, piece := range r.split(r.Text) {
		delta(object{"content": piece})
	}
	if r.Tool != "" {
		delta(object{"tool_calls": r.chatCalls("")})
		for _, piece := range r.split(r.Arguments) {
			delta(object{"tool_calls": []object{{"index": 0, "function": object{"arguments": piece}}}})
		}
	}
	r.send(r.chatEnvelope(kind, object{"index": 0, "delta": object{}, "finish_reason": r.finishReason()}))
	r.send(with(r.chatEnvelope(kind), "usage", chatUsage))
	r.send(nil)
}
