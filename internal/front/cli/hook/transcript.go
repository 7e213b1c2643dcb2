package hook

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/format/anthropic"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/textfile"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// maxTranscriptBytes is above a request's limit, since most of a transcript's lines are not messages.
const maxTranscriptBytes = 256 << 20

// history returns the session's messages, and adds its usage to run, if a guard at these stages may look back.
func history(run *view.Context, p *policy.Policy, stages []abi.Stage, e event) (*transcript.Transcript, error) {
	var wanted, needed bool
	for _, g := range p.Guards {
		if slices.Contains(stages, g.Stage) {
			needed = needed || g.NeedsHistory()
			wanted = wanted || needed || g.Builtin == nil
		}
	}
	if !wanted {
		return nil, nil
	}
	s, err := readSession(e.transcriptPath)
	// Before a session's first prompt there is no transcript yet.
	if errors.Is(err, fs.ErrNotExist) && (!needed || e.name == userPromptSubmit) {
		return nil, nil
	}
	if e.transcriptPath == "" {
		err = errors.New(`the hook's input lacks its "transcript_path"`)
	}
	if err != nil {
		return nil, fmt.Errorf("the policy needs the session's transcript: %w", err)
	}
	run.Turn = len(s.usage)
	for _, u := range s.usage {
		run.Usage.InputTokens += u.InputTokens
		run.Usage.OutputTokens += u.OutputTokens
		run.Usage.CacheReadTokens += u.CacheReadTokens
		run.Usage.CacheWriteTokens += u.CacheWriteTokens
	}
	run.Usage.TotalTokens = run.Usage.InputTokens + run.Usage.OutputTokens
	r := format.Vocabulary.NewReader()
	for _, m := range s.messages {
		r.Bare(m.role, m.content...)
	}
	return r.Done()
}

// A session is Claude Code's transcript: JSON Lines, some of which hold a message in Anthropic's format.
type session struct {
	messages []message
	// usage has an entry for each reply of the model.
	usage map[string]transcript.Usage
}

type message struct {
	id, role string
	content  []jsondoc.Value
}

func readSession(path string) (*session, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := textfile.ReadAll(textfile.NewReader(f), maxTranscriptBytes)
	if err != nil {
		return nil, err
	}
	s, number := &session{usage: map[string]transcript.Usage{}}, 0
	for line := range bytes.Lines(data) {
		number++
		// A last line without its end may still be being written.
		if len(bytes.TrimSpace(line)) > 0 && !s.add(line, number) && bytes.HasSuffix(line, []byte("\n")) {
			return nil, fmt.Errorf("line %d is not a record that this version understands", number)
		}
	}
	return s, nil
}

func (s *session) add(line []byte, number int) bool {
	record, err := jsondoc.Parse(line)
	if err != nil || record.Kind() != abi.Object {
		return false
	}
	role, m := record.Member("type").Str(), record.Member("message")
	if role != "user" && role != "assistant" {
		return true
	}
	content := m.Member("content")
	if content.Kind() == abi.Absent {
		return false
	}
	id := cmp.Or(m.Member("id").Str(), fmt.Sprint("line ", number))
	if role == "assistant" {
		s.usage[id] = anthropic.Usage(m.Member("usage"))
	}
	// One reply is written as a line for each of its blocks.
	if last := len(s.messages) - 1; last >= 0 && s.messages[last].id == id {
		s.messages[last].content = append(s.messages[last].content, content)
	} else {
		s.messages = append(s.messages, message{id, role, []jsondoc.Value{content}})
	}
	return true
}
