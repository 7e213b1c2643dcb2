package llmtest

func (r *reply) items() []object {
	items := []object{}
	if r.Thinking != "" {
		summary := []object{{"type": "summary_text", "text": r.Thinking}}
		items = append(items, object{"type": "reasoning", "id": r.id("rs_"), "summary": summary, "encrypted_content": Signature})
	}
	if r.Text != "" {
		content := []object{{"type": "output_text", "text": r.Text, "annotations": []any{}}}
		items = append(items, object{"type": "message", "id": r.id("msg_"), "role": "assistant", "status": "completed", "content": content})
	}
	if r.Tool != "" {
		items = append(items, object{
			"type": "function_call", "id": r.id("fc_"), "call_id": r.id("call_"), "name": r.Tool, "arguments": r.Arguments, "status": "completed",
		})
		if r.Namespace != "" {
			items[len(items)-1]["namespace"] = r.Namespace
		}
	}
	return items
}

func (r *reply) response() object {
	return object{
		"id": r.id("resp_"), "object": "response", "created_at": 1700000000, "status": "completed", "model": "m", "output": r.items(),
		"parallel_tool_calls": true, "tool_choice": "auto", "tools": []any{}, "error": nil,
		"usage": object{
			"input_tokens": 3, "output_tokens": 4, "total_tokens": 7,
			"input_tokens_details": object{"cached_tokens": 0}, "output_tokens_details": object{"reasoning_tokens": 0},
		},
	}
}

func (r *reply) event(name string, members object) {
	r.send(with(members, "type", "response."+name, "sequence_number", r.events))
}

func (r *reply) streamResponse() {
	opening := with(r.response(), "status", "in_progress", "output", []any{}, "usage", nil)
	r.event("created", object{"response": opening})
	r.event("in_progress", object{"response": opening})
	for i, item := range r.items() {
		at := object{"output_index": i, "item_id": item["id"]}
		added := func(pairs ...any) {
			r.event("output_item.added", object{"output_index": i, "item": with(item, pairs...)})
		}
		switch item["type"] {
		case "reasoning":
			added("summary", []any{})
			r.streamPart(with(at, "summary_index", 0), "reasoning_summary_part", "reasoning_summary_text", item["summary"].([]object)[0])
		case "message":
			added("content", []any{}, "status", "in_progress")
			r.streamPart(with(at, "content_index", 0), "content_part", "output_text", item["content"].([]object)[0])
		default:
			added("arguments", "", "status", "in_progress")
			r.streamText(at, "function_call_arguments", "arguments", r.Arguments)
		}
		r.event("output_item.done", object{"output_index": i, "item": item})
	}
	r.event("completed", object{"response": r.response()})
}

func (r *reply) streamPart(at object, partStem, textStem string, part object) {
	r.event(partStem+".added", with(at, "part", with(part, "text", "")))
	r.streamText(at, textStem, "text", part["text"].(string))
	r.event(partStem+".done", with(at, "part", part))
}

func (r *reply) streamText(at object, stem, key, text string) {
	for _, piece := range r.split(text) {
		r.event(stem+".delta", with(at, "delta", piece))
	}
	r.event(stem+".done", with(at, key, text))
}
