package injection

import (
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// An author is who wrote a piece of text, which decides what it may say.
type author uint8

const (
	unknown author = iota
	user
	// replier is a user whose message follows another, other than the system's, or comes in a later turn.
	replier
	assistant
	// answerer is the assistant in an earlier turn, whose words may well explain an attack.
	answerer
	// document is anyone with no right to instruct the assistant.
	document
)

// A subject is a text and what is known of its authors.
type subject struct {
	req guard.Request
	// text has no terminal codes, and cuts leads from it to the host's.
	text string
	cuts cuts
	// author wrote all of the text. If unknown, each message's role tells.
	author      author
	hasMessages bool

	// origin is the last that was asked for.
	origin guard.Origin
}

// reminderOpens is how Claude Code marks its own notes in a user's message or a tool's result. From that client the tag
// shows nothing, and only the words in it can.
const reminderOpens = "<system-reminder>"

// load fetches the text and the stage, which a request without a cue never needs.
func (s *subject) load() {
	s.text, s.cuts = withoutCodes(s.req.Text())
	if strings.Contains(s.text, reminderOpens) && s.req.At("/context/deps/proxy/client").String() == "claude-code" {
		s.text = strings.ReplaceAll(s.text, reminderOpens, strings.Repeat(" ", len(reminderOpens)))
	}
	switch stage := s.req.Stage(); {
	case stage == abi.Input || stage == abi.Trajectory:
		s.hasMessages = true
	case s.author != unknown:
	case stage == abi.ToolResult:
		s.author = document
	default:
		s.author = assistant
	}
}

func (s *subject) originAt(offset int) guard.Origin {
	if offset < s.origin.Range.Start || offset >= s.origin.Range.End {
		s.origin = s.req.Origin(s.cuts.theirs(offset))
		s.origin.Range = s.cuts.ourMatch(s.origin.Range)
	}
	return s.origin
}

// isDocumentAt asks the host a fifth of what authorAt does. It settles the commonest cues, such as "AI".
func (s *subject) isDocumentAt(offset int) bool {
	if s.author != unknown || s.origin.Range.End > 0 {
		return s.authorAt(offset) == document
	}
	return s.req.At("/origin/"+strconv.Itoa(s.cuts.theirs(offset))+"/author").String() == guard.ByTool
}

func (s *subject) authorAt(offset int) author {
	if s.author != unknown && (s.author != user || !s.hasMessages) {
		return s.author
	}
	origin := s.originAt(offset)
	if s.author == unknown {
		switch {
		case origin.Author == guard.ByTool:
			return document
		case origin.Author == guard.ByAssistant && origin.Last:
			return assistant
		case origin.Author == guard.ByAssistant:
			return answerer
		}
	}
	if !origin.First || s.req.At("/context/turn").Int() > 1 {
		return replier
	}
	return user
}
