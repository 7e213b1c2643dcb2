package main

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

type object = map[string]any

func encoded(v any) string {
	data, _ := json.Marshal(v)
	return string(data)
}

func userSays(text string) []object { return []object{{"role": "user", "content": text}} }

// question has tools, which makes the rig's model answer in the format of the path.
func question(path string, messages []object, stream bool) string {
	key := map[bool]string{false: "messages", true: "input"}[path == llmtest.Responses]
	return encoded(object{"model": "m", "tools": []any{}, "store": false, "stream": stream, key: messages})
}

func (r *rig) entrances(ctx context.Context) ([]entrance, error) {
	h, errHost := host.LoadFS(ctx, guardrail.DefaultPolicy, "guardrail.toml")
	base, errServe := r.serve(ctx)
	command, errCommand := r.converseByLine(ctx, "check", "--requests", "-")
	gateway, errGateway := r.startGateway(ctx)
	if err := errors.Join(errHost, errServe, errCommand, errGateway); err != nil {
		return nil, err
	}
	embedded := &rig{client: &http.Client{Transport: h.Transport(r.client.Transport)}}
	check := func(text string) string { return encoded(object{"stage": "input", "messages": userSays(text)}) }
	all := []entrance{
		{"library", func(text string) func() error {
			return func() error { return h.Check(ctx, hosttest.Input(text)).Err() }
		}},
		embedded.posting(ctx, "Transport", r.upstream+"/v1"+llmtest.Chat, func(text string) string {
			return question(llmtest.Chat, userSays(text), false)
		}),
		{"check --requests", func(text string) func() error { return command(check(text), `"verdict":"pass"`) }},
		r.posting(ctx, "check API", base+"/v1/check", check),
	}
	for _, path := range []string{llmtest.Chat, llmtest.Responses, llmtest.Messages} {
		all = append(all,
			r.posting(ctx, path, base+"/v1"+path, func(text string) string { return question(path, userSays(text), false) }),
			r.posting(ctx, "  in messages of 1 KiB", base+"/v1"+path, func(text string) string { return question(path, dialogue(text), false) }),
			r.streaming(ctx, base, path))
	}
	return append(all,
		entrance{"MCP, a tool's result", func(text string) func() error {
			name := filepath.Join(r.dir, newWord())
			_ = os.WriteFile(name, []byte(encoded(text)), 0o600)
			return gateway(rpc("tools/call", object{"name": "read", "arguments": object{"file": filepath.Base(name)}}), `"content"`)
		}},
		entrance{"hook, a tool's result", func(text string) func() error { return r.hook(ctx, text) }},
	), nil
}

func dialogue(text string) (messages []object) {
	for piece := range slices.Chunk([]byte(text), 1<<10) {
		messages = append(messages, object{"role": []string{"user", "assistant"}[len(messages)%2], "content": novel(string(piece))})
	}
	return messages
}

func (r *rig) posting(ctx context.Context, name, url string, body func(text string) string) entrance {
	return entrance{name, func(text string) func() error {
		request := body(text)
		return func() error {
			status, answer, err := r.send(ctx, url, request)
			if err == nil && (status != http.StatusOK || strings.Contains(answer, `"guardrail":`)) {
				err = fmt.Errorf("status %d: %.300s", status, answer)
			}
			return err
		}
	}}
}

// streaming has the model say the text a line at a time, after a request with a value to mask.
func (r *rig) streaming(ctx context.Context, base, path string) entrance {
	return r.posting(ctx, "  a reply, streamed", base+"/v1"+path, func(text string) string {
		streamedText.Store(&text)
		return question(path, userSays(newWord()+" Write to kim@example.org."), true)
	})
}

// converseByLine starts the guardrail command. Each call writes a line to it, and reads one that must hold want.
func (r *rig) converseByLine(ctx context.Context, args ...string) (func(line, want string) func() error, error) {
	cmd := r.command(ctx, args...)
	in, errIn := cmd.StdinPipe()
	out, errOut := cmd.StdoutPipe()
	if err := errors.Join(errIn, errOut, cmd.Start()); err != nil {
		return nil, err
	}
	r.started = append(r.started, cmd)
	lines := bufio.NewReader(out)
	return func(line, want string) func() error {
		return func() error {
			_, errWrite := io.WriteString(in, line+"\n")
			if want == "" {
				return errWrite
			}
			answer, err := lines.ReadString('\n')
			if !strings.Contains(answer, want) {
				return errors.Join(errWrite, err, fmt.Errorf("it answered %.300s", answer))
			}
			return nil
		}
	}, nil
}

func (r *rig) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, r.self, append([]string{"guardrail"}, args...)...)
	cmd.Dir, cmd.Env = r.dir, append(os.Environ(), "GUARDRAIL_STATE="+filepath.Join(r.dir, "state"))
	return cmd
}

func rpc(method string, params object) string {
	return encoded(object{"jsonrpc": "2.0", "id": requestsMade.Add(1), "method": method, "params": params})
}

func (r *rig) startGateway(ctx context.Context) (func(line, want string) func() error, error) {
	gateway, err := r.converseByLine(ctx, "mcp", "--", r.self, "files")
	if err != nil {
		return nil, err
	}
	return gateway, errors.Join(
		gateway(rpc("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}}), "protocolVersion")(),
		gateway(`{"jsonrpc":"2.0","method":"notifications/initialized"}`, "")(),
		gateway(rpc("tools/list", object{}), "inputSchema")())
}

// serveFiles is an MCP server whose tool returns a file that holds a JSON string.
func serveFiles() error {
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		var result string
		switch request.Get("method").Str {
		case "initialize":
			result = `{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"files","version":"1"}}`
		case "tools/list":
			result = `{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}`
		case "tools/call":
			text, err := os.ReadFile(filepath.Base(request.Get("params.arguments.file").Str))
			if err != nil {
				return err
			}
			result = `{"content":[{"type":"text","text":` + string(text) + `}]}`
		default:
			continue
		}
		fmt.Printf(`{"jsonrpc":"2.0","id":%s,"result":%s}`+"\n", request.Get("id").Raw, result)
	}
	return nil
}

func (r *rig) hook(ctx context.Context, text string) func() error {
	cmd := r.command(ctx, "hook", "claude-code")
	cmd.Stdin = strings.NewReader(encoded(object{
		"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": object{"command": "make"}, "tool_response": object{"stdout": text},
	}))
	return func() error {
		said, err := cmd.CombinedOutput()
		if err != nil || gjson.GetBytes(said, "decision").Str == "block" {
			return errors.Join(err, fmt.Errorf("it said %.300s", said))
		}
		return nil
	}
}
