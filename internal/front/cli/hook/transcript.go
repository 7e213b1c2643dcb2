package hook

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/textfile"
)

// maxTranscriptBytes is above a request's limit, since most of a transcript's lines are not messages.
const maxTranscriptBytes = 256 << 20

// addHistory gives req the session's messages and usage, if a guard at these stages may look back.
func addHistory(req *host.Request, p host.Policy, stages []host.Stage, e event) error {
	var wanted, needed bool
	for _, g := range p.Guards {
		if slices.Contains(stages, g.Stage) {
			builtin := guards.Find(g.Guard)
			needed = needed || g.Stage == host.StageTrajectory || builtin != nil && builtin.History
			wanted = wanted || needed || builtin == nil
		}
	}
	if !wanted {
		return nil
	}
	t, err := readTranscript(e.TranscriptPath)
	// Before a session's first prompt there is no transcript yet.
	if errors.Is(err, fs.ErrNotExist) && (!needed || e.Name == userPromptSubmit) {
		return nil
	}
	if e.TranscriptPath == "" {
		err = errors.New(`the hook's input lacks its "transcript_path"`)
	}
	if err != nil {
		return fmt.Errorf("the policy needs the session's transcript: %w", err)
	}
	if req.Messages == nil {
		req.Messages = t.messages
	}
	req.Context.Turn = len(t.usage)
	for _, u := range t.usage {
		req.Context.Usage.InputTokens += u.Input
		req.Context.Usage.OutputTokens += u.Output
		req.Context.Usage.CacheReadTokens += u.CacheRead
		req.Context.Usage.CacheWriteTokens += u.CacheWrite
	}
	return nil
}

type transcript struct {
	messages []message
	// usage has an entry for each reply of the model.
	usage map[string]usage
}

type message struct {
	Role    string `json:"role"`
	Content any    `json:"content"`
	id      string
}

type usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

func readTranscript(path string) (*transcript, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := textfile.ReadAll(textfile.NewReader(f), maxTranscriptBytes)
	if err != nil {
		return nil, err
	}
	t, number := &transcript{messages: []message{}, usage: map[string]usage{}}, 0
	for line := range bytes.Lines(data) {
		number++
		// A last line without its end may still be being written.
		if len(bytes.TrimSpace(line)) > 0 && !t.add(line, number) && bytes.HasSuffix(line, []byte("\n")) {
			return nil, fmt.Errorf("line %d is not a record that this version understands", number)
		}
	}
	return t, nil
}

func (t *transcript) add(line []byte, number int) bool {
	var record struct {
		Type    string
		Message json.RawMessage
	}
	if json.Unmarshal(line, &record) != nil {
		return false
	}
	if record.Type != "user" && record.Type != "assistant" {
		return true
	}
	var m struct {
		ID      string
		Content json.RawMessage
		Usage   usage
	}
	if json.Unmarshal(record.Message, &m) != nil || m.Content == nil {
		return false
	}
	if m.ID == "" {
		m.ID = fmt.Sprint("line ", number)
	}
	if record.Type == "assistant" {
		t.usage[m.ID] = m.Usage
	}
	var blocks []json.RawMessage
	if json.Unmarshal(m.Content, &blocks) != nil {
		t.messages = append(t.messages, message{record.Type, m.Content, m.ID})
		return true
	}
	// One reply is written as a line for each of its blocks.
	if last := len(t.messages) - 1; last >= 0 && t.messages[last].id == m.ID {
		if earlier, ok := t.messages[last].Content.([]json.RawMessage); ok {
			t.messages[last].Content = append(earlier, blocks...)
			return true
		}
	}
	t.messages = append(t.messages, message{record.Type, blocks, m.ID})
	return true
}
