package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/internal/engine/format/anthropic"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// claudeSession reads SESSION.jsonl and SESSION/subagents/agent-ID.jsonl. An event names the first even in a subagent.
func claudeSession(ctx context.Context, e *event) (*session, error) {
	dir := filepath.Join(strings.TrimSuffix(e.transcriptPath, ".jsonl"), "subagents")
	own, current := e.transcriptPath, ""
	if id := e.body.Member("agent_id").Str(); id != "" {
		current = "agent-" + id + ".jsonl"
		own = filepath.Join(dir, current)
	}
	if e.moment == beforeTool && e.toolID != "" {
		awaitCall(ctx, own, e.toolID)
	}
	main, err := claudeThread(e.transcriptPath)
	if err != nil {
		return nil, err
	}
	subagents, err := readSubagents(dir, "agent-*.jsonl", claudeThread)
	return newSession(main, subagents, current), err
}

func claudeThread(path string) (*thread, error) { return readThread(path, addClaudeRecord) }

// addClaudeRecord reads a message, or one block of a reply.
func addClaudeRecord(th *thread, record gjson.Result) bool {
	role := record.Get("type").Str
	if role != user && role != assistant {
		return true
	}
	m := record.Get("message")
	id := strings.Clone(m.Get("id").Str)
	if !th.add(id, strings.Clone(role), record, []byte(m.Get("content").Raw)) {
		return false
	}
	if role == assistant {
		usage, _ := jsondoc.Parse([]byte(m.Get("usage").Raw))
		th.usage[cmp.Or(id, fmt.Sprint(len(th.messages)))] = anthropic.Usage(usage)
	}
	return true
}

// Claude Code writes its transcript a moment late.
const (
	maxLag    = 500 * time.Millisecond
	lagStep   = 10 * time.Millisecond
	tailBytes = 1 << 20
)

// awaitCall waits a little for a transcript to get as far as a call, so that the calls just before it are there too.
func awaitCall(ctx context.Context, path, id string) {
	deadline := time.Now().Add(maxLag)
	for !bytes.Contains(tail(path), jsondoc.Quote(id)) && ctx.Err() == nil && time.Now().Before(deadline) {
		time.Sleep(lagStep)
	}
}

func tail(path string) []byte {
	f, err := os.Open(path)
	if err != nil {
		return nil
	}
	defer f.Close()
	// In a shorter file this fails, and all is read.
	_, _ = f.Seek(-tailBytes, io.SeekEnd)
	data, _ := io.ReadAll(f)
	return data
}

const stopRecord = "hook_stopped_continuation"

// stoppedResults returns the results of the turns that a hook has stopped. They stay in the conversation,
// and its next request would take them to the model.
func stoppedResults(path string) (results []view.Tool, err error) {
	stopped := false
	err = eachLine(path, func(line []byte) bool {
		stopped = stopped || bytes.Contains(line, jsondoc.Quote(stopRecord))
		return true
	})
	if errors.Is(err, fs.ErrNotExist) || err == nil && !stopped {
		return nil, nil
	}
	var turns []message
	_, err = readThread(path, func(th *thread, record gjson.Result) bool {
		switch {
		case record.Get("subtype").Str == "compact_boundary":
			turns = nil
		case record.Get("attachment.type").Str == stopRecord:
			turns = append(turns, th.messages[startOfLastReply(th.messages):]...)
			th.messages = nil
		}
		return addClaudeRecord(th, record)
	})
	if err != nil {
		return nil, err
	}
	return resultsIn(turns)
}

func resultsIn(messages []message) (results []view.Tool, err error) {
	past, err := join(messages)
	if err != nil {
		return nil, err
	}
	for _, entry := range past.Entries {
		if tool := entry.Tool; entry.Kind == transcript.ToolResult && tool.Result.IsSet() {
			results = append(results, view.Tool{ID: tool.ID, Name: tool.Name, Arguments: tool.Arguments, Result: tool.Result})
		}
	}
	return results, nil
}
