package proxy

import (
	"bytes"
	"context"
	"errors"
	"net/http"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// textFields maps each field of a message that holds a model's words to its name in /context/deps/proxy/field.
var textFields = map[string]string{
	"content": "content", "refusal": "refusal", "audio": "audio",
	"reasoning": "reasoning", "reasoning_content": "reasoning", "reasoning_details": "reasoning",
	"thinking": "reasoning", "thinking_blocks": "reasoning",
}

var (
	// partTexts are the keys under which a part, a reasoning block or audio holds words.
	partTexts = []string{"text", "thinking", "summary", "refusal", "content", "transcript"}
	// echoes repeat or point into a choice's text, so they go out only with a choice in which nothing was masked.
	echoes = []string{"logprobs", "token_ids", "annotations", "provider_specific_fields"}
	// carriers are the ways in which a choice can hold text. Only one is checked, so the others are emptied.
	carriers = []string{"message", "delta", "text"}

	choiceKeys  = slices.Concat(carriers, echoes, []string{"index", "finish_reason"})
	messageKeys = slices.Concat(echoes, []string{
		"content", "refusal", "audio", "reasoning", "reasoning_content", "reasoning_details", "thinking", "thinking_blocks",
		"tool_calls", "function_call",
	})
	null = []byte("null")
)

// Completion applies the output and tool_call stages to a chat completion, and returns what may go on.
func (j *Judge) Completion(ctx context.Context, completion document.Value) ([]byte, *Refusal) {
	choices := completion.Member("choices")
	if err := completion.CheckCase("choices"); err != nil {
		return nil, unreadable(err)
	}
	if choices.Kind() != abi.Array {
		return nil, unreadable(errors.New(`it has no "choices"`))
	}
	j.addUsage(completion.Member("usage"))
	var reviews []*review
	for choice := range choices.Items() {
		v := &review{Judge: j, choice: choice, message: choice.Member("message")}
		if r := v.texts(ctx); r != nil {
			return nil, r
		}
		reviews = append(reviews, v)
	}
	// Calls come last, so that a blocked text does not use up an approval.
	var edits []document.Replacement
	var asks *Refusal
	for _, v := range reviews {
		if r := v.calls(ctx, &asks); r != nil {
			return nil, r
		}
		v.emptyCopies()
		edits = append(edits, v.edits...)
	}
	if asks != nil {
		return nil, asks
	}
	return completion.Replace(edits), nil
}

// addUsage shows guards the upstream's count of tokens, unless the caller keeps a count for the whole run.
func (j *Judge) addUsage(usage document.Value) {
	if j.Context.Member("usage").IsSet() || usage.Kind() != abi.Object {
		return
	}
	counts := []byte{'{'}
	for _, name := range []string{"prompt_tokens", "completion_tokens"} {
		if n := usage.Member(name).JSON(); len(bytes.Trim(n, "0123456789")) == 0 {
			counts = member(counts, name, n)
		}
	}
	j.Context = reparse(j.Context.With("usage", append(counts, '}')))
}

// A review is the checking of one choice.
type review struct {
	*Judge
	choice, message document.Value
	edits           []document.Replacement
	// spoke is true once the choice has shown some answer other than reasoning.
	spoke bool
}

func (v *review) texts(ctx context.Context) *Refusal {
	if v.message.Kind() != abi.Object {
		return unreadable(errors.New(`a choice has no "message"`))
	}
	if err := errors.Join(v.choice.CheckCase(choiceKeys...), v.message.CheckCase(messageKeys...)); err != nil {
		return unreadable(err)
	}
	if len(v.Chains[host.StageOutput]) == 0 {
		return nil
	}
	// The order is fixed so that the same guard answers, however the upstream orders its fields.
	for _, key := range messageKeys {
		value, masked := v.message.Member(key), len(v.edits)
		if textFields[key] == "" || !value.IsSet() {
			continue
		}
		if r := v.text(ctx, textFields[key], value); r != nil {
			return r
		}
		if key == "audio" && value.Member("data").IsSet() && (len(v.edits) > masked || !hasText(value.Member("transcript"))) {
			return &Refusal{
				Status: http.StatusBadRequest, Code: "guardrail_blocked", Stage: host.StageOutput,
				Message: "output guardrail: audio cannot be masked, and its transcript is missing or needs masking",
			}
		}
	}
	if v.spoke || v.message.Member("tool_calls").Count() > 0 || v.message.Member("function_call").IsSet() {
		return nil
	}
	// An empty answer is an answer too, and a guard may require something of it.
	_, r := v.Output(ctx, "content", []byte(`""`))
	return r
}

func hasText(v document.Value) bool { return v.IsSet() && string(v.JSON()) != `""` }

func (v *review) text(ctx context.Context, field string, value document.Value) *Refusal {
	var parts []document.Value
	switch value.Kind() {
	case abi.Array:
		parts = slices.Collect(value.Items())
	case abi.Object:
		if err := value.CheckCase(partTexts...); err != nil {
			return unreadable(err)
		}
		for _, key := range partTexts {
			if part := value.Member(key); part.IsSet() {
				parts = append(parts, part)
			}
		}
		// What is not recognised is read whole, apart from encrypted reasoning and sound.
		if len(parts) == 0 && field == "content" {
			return v.whole(ctx, field, value)
		}
		if value.Member("thinking").IsSet() {
			field = "reasoning"
		}
	default:
		return v.whole(ctx, field, value)
	}
	for _, part := range parts {
		if r := v.text(ctx, field, part); r != nil {
			return r
		}
	}
	return nil
}

func (v *review) whole(ctx context.Context, field string, value document.Value) *Refusal {
	if !hasText(value) {
		return nil
	}
	v.spoke = v.spoke || field != "reasoning"
	masked, r := v.Output(ctx, field, value.JSON())
	if masked != nil {
		v.edits = append(v.edits, document.Replacement{Old: value, New: masked})
	}
	return r
}

// Output applies the output stage to a JSON value. It returns the value only if something was masked.
func (j *Judge) Output(ctx context.Context, field string, value []byte) (masked []byte, r *Refusal) {
	key := [2]string{field, string(value)}
	d, ok := j.answered[key]
	if !ok {
		request := member(j.request(host.StageOutput, field, len(value)+len(j.Transcript)), "output", value)
		d = j.Check(ctx, append(member(request, "messages", j.Transcript), '}'))
		if j.answered == nil {
			j.answered = map[[2]string]host.Decision{}
		}
		// Only a masked value is kept, as any other refers to the request and so to a copy of the transcript.
		if d.Output = bytes.Clone(d.Output); !d.Redacted {
			d.Output = nil
		}
		j.answered[key] = d
	}
	if d.Verdict != host.Pass {
		return nil, refusalOf(host.StageOutput, d)
	}
	return d.Output, nil
}

// Calls applies the tool_call stage to the calls of a message, and reports whether any needs masking.
func (j *Judge) Calls(ctx context.Context, message document.Value) (masked bool, r *Refusal) {
	v := &review{Judge: j, message: message}
	var asks *Refusal
	if r := v.calls(ctx, &asks); r != nil {
		return false, r
	}
	return len(v.edits) > 0, asks
}

func (v *review) calls(ctx context.Context, asks **Refusal) *Refusal {
	if len(v.Chains[host.StageToolCall]) == 0 {
		return nil
	}
	calls := v.message.Member("tool_calls")
	if calls.IsSet() && calls.Kind() != abi.Array {
		return unreadable(errors.New(`"tool_calls" is not a list`))
	}
	all := slices.Collect(calls.Items())
	if legacy := v.message.Member("function_call"); legacy.IsSet() {
		all = append(all, legacy)
	}
	for _, call := range all {
		name, arguments, err := readCall(call)
		if err != nil {
			return unreadable(err)
		}
		tool := member(member([]byte{'{'}, "id", call.Member("id").JSON()), "name", name.JSON())
		tool = append(member(tool, "arguments", arguments.JSON()), '}')
		request := member(v.request(host.StageToolCall, "", len(tool)+len(v.Transcript)), "tool", tool)
		switch d := v.Check(ctx, append(member(request, "messages", v.Transcript), '}')); {
		case d.Verdict == host.Ask:
			*asks = (*asks).withAsk(host.StageToolCall, d)
		case d.Verdict != host.Pass:
			return refusalOf(host.StageToolCall, d)
		case d.Redacted:
			v.edits = append(v.edits, document.Replacement{Old: arguments, New: reparse(d.Tool).Member("arguments").JSON()})
		}
	}
	return nil
}

// readCall refuses a call that clients could read in two ways.
func readCall(call document.Value) (name, arguments document.Value, err error) {
	for _, holder := range []document.Value{call.Member("function"), call.Member("custom"), call} {
		if err := holder.CheckCase("function", "custom", "name", "arguments", "input"); err != nil {
			return name, arguments, err
		}
		for key, value := range holder.Members() {
			var target *document.Value
			switch string(key.Bytes()) {
			case "name":
				target = &name
			case "arguments", "input":
				target = &arguments
			}
			if target == nil || !hasText(value) {
				continue
			}
			if target.IsSet() {
				return name, arguments, errors.New("a tool call has two names, or two sets of arguments")
			}
			*target = value
		}
	}
	return name, arguments, nil
}

func (v *review) emptyCopies() {
	var copies []document.Value
	if len(v.edits) > 0 {
		for _, key := range echoes {
			copies = append(copies, v.choice.Member(key), v.message.Member(key))
		}
	}
	for _, other := range append(copies, v.choice.Member("delta"), v.choice.Member("text")) {
		if other.IsSet() {
			v.edits = append(v.edits, document.Replacement{Old: other, New: null})
		}
	}
}
