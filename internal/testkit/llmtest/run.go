package llmtest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
)

// The paths of the three formats, below /v1.
const (
	Chat      = "/chat/completions"
	Responses = "/responses"
	Messages  = "/messages"
)

// AgentRun is a seeded run of an agent that reads code, logs and records. Its zero value is a run with no personal details.
type AgentRun struct {
	Seed uint64
	// Personal puts an email address, which no other step has, in every tenth result.
	Personal bool
}

// NextStep is what a mock model answers to any request of a run.
var NextStep = Turn{Text: "I will read the worker next.", Tool: "read_file", Arguments: `{"target":"export/worker"}`}

// A step is one turn of the model, with the result of its call. Now and then the user speaks after it.
type step struct{ id, text, tool, arguments, result, user string }

const (
	systemPrompt = "You are a careful engineer. Read before you edit, run the tests after each change, and say what you did."
	task         = "The nightly export has been slow since Tuesday. Please find out why and fix it."
)

var tools = []string{"read_file", "run_command", "find_records"}

// Steps returns how many steps make a chat request of at least so many bytes.
func (r AgentRun) Steps(size int) (steps int) {
	for size -= len(r.Request(Chat, 0)); size > 0; steps++ {
		size -= len(encode(r.step(steps).chat()))
	}
	return steps
}

// Request returns what the agent sends to one of the paths after so many steps. Each repeats all of the one before.
func (r AgentRun) Request(path string, steps int) string { return r.Requests(path, steps, 1)[0] }

// Requests returns that request and those after it, so many in all.
func (r AgentRun) Requests(path string, steps, count int) (all []string) {
	write := map[string]func(step) []object{Chat: step.chat, Responses: step.responses, Messages: step.messages}[path]
	history := []string{encode(object{"role": "user", "content": task})}
	for i := 0; len(all) < count; i++ {
		if i >= steps {
			all = append(all, strings.Replace(envelope(path), `"`+placeholder+`"`, strings.Join(history, ","), 1))
		}
		s := r.step(i)
		for _, message := range write(s) {
			history = append(history, encode(message))
		}
		if s.user != "" {
			history = append(history, encode(object{"role": "user", "content": s.user}))
		}
	}
	return all
}

// placeholder stands for the history in an envelope.
const placeholder = "HISTORY"

func envelope(path string) string {
	history := []any{placeholder}
	request := object{"model": "m", "tools": definitions(path)}
	switch path {
	case Chat:
		request["messages"] = append([]any{object{"role": "system", "content": systemPrompt}}, history...)
	case Responses:
		request = with(request, "instructions", systemPrompt, "input", history, "store", false)
	default:
		request = with(request, "system", systemPrompt, "messages", history, "max_tokens", 1024)
	}
	return encode(request)
}

func encode(v any) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(v)
	return strings.TrimSpace(out.String())
}

func definitions(path string) (all []object) {
	schema := object{"type": "object", "properties": object{"target": object{"type": "string", "description": "What to work on."}}}
	for _, name := range tools {
		tool := object{"name": name, "description": "Lets you " + strings.ReplaceAll(name, "_", " ") + " in the project."}
		switch path {
		case Chat:
			tool = object{"type": "function", "function": with(tool, "parameters", schema)}
		case Responses:
			tool = with(tool, "type", "function", "parameters", schema)
		default:
			tool = with(tool, "input_schema", schema)
		}
		all = append(all, tool)
	}
	return all
}

func (s step) chat() []object {
	call := object{"id": s.id, "type": "function", "function": object{"name": s.tool, "arguments": s.arguments}}
	return []object{
		{"role": "assistant", "content": s.text, "tool_calls": []object{call}},
		{"role": "tool", "tool_call_id": s.id, "content": s.result},
	}
}

func (s step) responses() []object {
	return []object{
		{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": s.text}}},
		{"type": "function_call", "call_id": s.id, "name": s.tool, "arguments": s.arguments},
		{"type": "function_call_output", "call_id": s.id, "output": s.result},
	}
}

func (s step) messages() []object {
	call := object{"type": "tool_use", "id": s.id, "name": s.tool, "input": json.RawMessage(s.arguments)}
	return []object{
		{"role": "assistant", "content": []object{{"type": "text", "text": s.text}, call}},
		{"role": "user", "content": []object{{"type": "tool_result", "tool_use_id": s.id, "content": s.result}}},
	}
}

var words = strings.Fields("export batch row column index buffer worker queue cursor schema report table region retry cache page " +
	"stream writer reader filter merge limit window ledger invoice order shipment summary")

func (r AgentRun) step(n int) step {
	random := rand.New(rand.NewPCG(r.Seed, uint64(n)))
	word := func() string { return words[random.IntN(len(words))] }
	s := step{id: fmt.Sprint("call_", n), tool: tools[random.IntN(len(tools))]}
	s.text = fmt.Sprintf("The %s looks fine, so next I will check how the %s uses the %s.", word(), word(), word())
	s.arguments = fmt.Sprintf(`{"target":"%s/%s_%d"}`, word(), word(), n)
	lines := make([]string, 10+random.IntN(40))
	for i := range lines {
		switch s.tool {
		case "read_file":
			lines[i] = fmt.Sprintf("\tif %s.%s > %d {\n\t\treturn fmt.Errorf(\"%s: too many of %s\")\n\t}", word(), word(), random.IntN(500), word(), word())
		case "run_command":
			lines[i] = fmt.Sprintf("12:%02d:%02d INFO the %s wrote %d rows to the %s in %d ms", i, random.IntN(60), word(), random.IntN(9000), word(), random.IntN(900))
		default:
			lines[i] = fmt.Sprintf(`{"kind": "%s", "count": %d, "note": "等待 the %s of the %s"}`, word(), random.IntN(900), word(), word())
		}
	}
	if r.Personal && n%10 == 3 {
		lines[0] = fmt.Sprintf(`{"owner": "%s.%s%d@example.org"}`, word(), word(), n)
	}
	s.result = strings.Join(lines, "\n")
	if s.tool == "find_records" {
		s.result = "[" + strings.Join(lines, ", ") + "]"
	}
	if n%12 == 11 {
		s.user = fmt.Sprintf("Thanks. Look at the %s too, and leave the %s as it is.", word(), word())
	}
	return s
}
