// Package injection blocks text that tries to take over the model that reads it.
//
// The host finds cues: rare words, and shapes such as base64. Only the text around a cue is read in the guest, where
// phrases of the lexicon become terms, rules turn sequences of terms into signals, and nearby signals make a score.
package injection

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

const defaultThreshold = 0.5

// Setup reads the keys threshold and source.
func Setup(config guard.Value) (guard.Func, error) {
	threshold := cmp.Or(config.Get("threshold").Float(), defaultThreshold)
	source := config.Get("source").String()
	d := newDetector()
	return func(req guard.Request) guard.Verdict {
		s := scan{detector: d, subject: &subject{req: req, source: source}, threshold: threshold}
		marks := marker{subject: s.subject}
		var worst passage
		s.run(func(p passage) {
			if p.score > worst.score {
				worst = p
			}
			if p.score >= threshold {
				marks.add(p.Match)
			}
		})
		marks.flush()
		if worst.score > 0 {
			guard.Detail("score", strconv.FormatFloat(worst.score, 'f', 2, 64))
		}
		if worst.score < threshold {
			return guard.Pass
		}
		return guard.Block("prompt injection (" + worst.kinds.String() + ") in " + req.Place(worst.Match))
	}, nil
}

// A subject is the request's text and what is known of its authors. It asks the host only once there is a cue.
type subject struct {
	req    guard.Request
	source string
	text   string
	stage  abi.Stage

	lastPlace    string
	lastDocument bool
}

func (s *subject) load() {
	if s.stage == "" {
		s.text, s.stage = s.req.Text(), s.req.Stage()
	}
}

// place names the message that holds a byte, or is empty if the text is not made of messages.
func (s *subject) place(offset int) string {
	if s.stage != abi.Input && s.stage != abi.Trajectory {
		return ""
	}
	return s.req.Place(guard.Match{Start: offset})
}

// isDocument reports whether the text at a place comes from someone with no right to instruct the assistant.
func (s *subject) isDocument(place string) bool {
	switch {
	case s.source == "user" || s.source == "document":
		return s.source == "document"
	case place == "":
		return s.stage == abi.ToolResult
	case place != s.lastPlace:
		n, _ := strconv.Atoi(strings.TrimPrefix(place, "message "))
		message := s.req.At("/messages").Index(n - 1)
		role := strings.ToLower(message.Get("role").String())
		s.lastPlace = place
		s.lastDocument = role == "tool" || role == "function" || opensWithResult(message.Get("content"))
	}
	return s.lastDocument
}

// opensWithResult recognises Anthropic's format, in which tool results open a user's message.
func opensWithResult(content guard.Value) bool {
	return content.At("/0/type").String() == "tool_result"
}
