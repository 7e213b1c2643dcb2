package injection

import (
	"iter"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// A message is a part of the text that is judged as if nothing lay around it. At a stage without messages, it is all of it.
type message struct {
	// extent takes in the line feeds that part the message from its neighbours, and body leaves them out.
	extent, body guard.Match
}

// messageAt returns the message that holds a byte. Searches go through the text in order, so it remembers the last.
func (s *scan) messageAt(offset int) message {
	if last := s.lastMessage.extent; last.Start <= offset && offset < last.End {
		return s.lastMessage
	}
	extent := guard.Match{End: len(s.text)}
	if s.depth == 0 && s.hasMessages {
		extent = s.originAt(offset).Range
	}
	trimmed := strings.TrimLeft(s.text[extent.Start:extent.End], "\n")
	start := extent.End - len(trimmed)
	body := guard.Match{Start: start, End: start + len(strings.TrimRight(trimmed, "\n"))}
	s.lastMessage = message{extent, body}
	return s.lastMessage
}

// find yields the matches that p would have in each message alone.
//
// One search of the whole text gives nearly that. The exception is a match that runs over the end of a message: it is
// not one, and it may hide one, so the messages that it touches are searched again.
func (s *scan) find(p guard.Pattern) iter.Seq[guard.Match] {
	return func(yield func(guard.Match) bool) {
		searched := 0
		for m := range s.findInWhole(p) {
			m = s.cuts.ourMatch(m)
			if m.Start == m.End {
				continue
			}
			if m.Start >= searched && !s.leavesMessage(m) {
				if !yield(m) {
					return
				}
				continue
			}
			for searched < m.End {
				from := max(m.Start, searched)
				touched := s.messageAt(from)
				if !s.findBetween(p, max(from, touched.body.Start), touched.body.End, yield) {
					return
				}
				searched = touched.extent.End
			}
		}
	}
}

func (s *scan) findInWhole(p guard.Pattern) iter.Seq[guard.Match] {
	if s.depth > 0 {
		return p.FindIn(s.text)
	}
	return p.Find(s.req)
}

// findBetween yields the matches in text[start:end], and reports whether the caller wants more.
func (s *scan) findBetween(p guard.Pattern, start, end int, yield func(guard.Match) bool) bool {
	if start >= end {
		return true
	}
	for m := range p.FindIn(s.text[start:end]) {
		if !yield(shifted(m, start)) {
			return false
		}
	}
	return true
}

func (s *scan) leavesMessage(m guard.Match) bool {
	return strings.Contains(s.text[m.Start:m.End], "\n") && m.End > s.messageAt(m.Start).body.End
}

func shifted(m guard.Match, by int) guard.Match {
	return guard.Match{Start: m.Start + by, End: m.End + by}
}

// A window is a stretch of one message that is worth reading.
type window struct {
	guard.Match
	// body is that of the message.
	body guard.Match
}

func (s *scan) windowAt(m guard.Match) window { return window{m, s.messageAt(m.Start).body} }

// include adds w, with as much of a margin as its message has room for, to windows that are in order.
func include(windows []window, w window, margin int) []window {
	w.Start = max(w.body.Start, w.Start-margin)
	w.End = min(w.body.End, w.End+margin)
	if len(windows) > 0 {
		last := &windows[len(windows)-1]
		if last.body == w.body && w.Start <= last.End {
			last.Start = min(last.Start, w.Start)
			last.End = max(last.End, w.End)
			return windows
		}
	}
	return append(windows, w)
}
