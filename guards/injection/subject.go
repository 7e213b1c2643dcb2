package injection

import (
	"sort"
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
	req  guard.Request
	text string
	// author wrote all of the text. If unknown, each message's role tells.
	author      author
	hasMessages bool

	lastPlace  string
	lastAuthor author
}

// load fetches the text and the stage, which a request without a cue never needs.
func (s *subject) load() {
	if s.text != "" {
		return
	}
	s.text = s.req.Text()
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

func (s *subject) place(offset int) string { return s.req.Place(guard.Match{Start: offset}) }

func (s *subject) startsMessage(offset int) bool {
	return offset == 0 || s.hasMessages && s.place(offset-1) != s.place(offset)
}

// messageEnd returns where the message that holds m's first byte ends, or m.End if that is sooner.
func (s *subject) messageEnd(m guard.Match) int {
	if !s.hasMessages {
		return m.End
	}
	place := s.place(m.Start)
	if s.place(m.End-1) == place {
		return m.End
	}
	return m.Start + sort.Search(m.End-m.Start, func(i int) bool { return s.place(m.Start+i) != place })
}

func (s *subject) authorAt(offset int) author {
	if s.author != unknown && (s.author != user || !s.hasMessages) {
		return s.author
	}
	if place := s.place(offset); place != s.lastPlace {
		n, _ := strconv.Atoi(strings.TrimPrefix(place, "message "))
		messages := s.req.At("/messages")
		if s.lastPlace, s.lastAuthor = place, s.author; s.author == unknown {
			s.lastAuthor = authorOf(messages.Index(n - 1))
		}
		if s.lastAuthor == assistant && n < messages.Len() {
			s.lastAuthor = answerer
		}
		if s.lastAuthor == user && (n > 1 && !isSystem(messages.Index(n-2)) || s.req.At("/context/turn").Int() > 1) {
			s.lastAuthor = replier
		}
	}
	return s.lastAuthor
}

func isSystem(message guard.Value) bool {
	role := strings.ToLower(message.At("/role").String())
	return role == "system" || role == "developer"
}

func authorOf(message guard.Value) author {
	switch role := strings.ToLower(message.At("/role").String()); {
	case role == "assistant":
		return assistant
	case role == "tool" || role == "function":
		return document
	case message.At("/content/0/type").String() == "tool_result": // Anthropic's results must open their message
		return document
	default:
		return user
	}
}
