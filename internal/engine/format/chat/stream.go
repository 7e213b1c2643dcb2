package chat

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// A stream implements wire.Stream. It sends ahead what a flow has cleared, and the fields that hold no text.
type stream struct {
	*wire.Session
	opaque jsondoc.Keys
	// hidesUsage is true if the count of tokens was asked for by us and not by the caller.
	hidesUsage bool
	// choices is in the order of their indexes.
	choices []*choice
	// last is the latest chunk of the completion that had a choice, and envelope what was last sent around the choices.
	last, usage jsondoc.Value
	envelope    []byte
	// beside holds the latest value of each field of a chunk that has text.
	beside latest
	// tail holds the chunks that finish a choice or count tokens, which follow all text.
	tail [][]byte
	size int
}

type choice struct {
	index           int
	message, echoes merged
	beside          latest
	flows           map[string]*wire.Flow
	// answering is true once the answer has begun, and interleaved if reasoning has come since.
	answering, interleaved bool
	hasRole, finished      bool
}

// latest keeps the last value that a stream gave each key.
type latest map[string]jsondoc.Value

func (l latest) addTo(out jsondoc.Object) jsondoc.Object {
	for _, key := range slices.Sorted(maps.Keys(l)) {
		out = out.Add(key, l[key].JSON())
	}
	return out
}

// NewStream implements wire.Format.
func (f Format) NewStream(session *wire.Session) wire.Stream {
	s := &stream{Session: session, opaque: f.Vocabulary.Opaque, beside: latest{}}
	options := session.Request.Member("stream_options")
	if session.NeedsUsage && !options.Member("include_usage").IsTrue() {
		s.hidesUsage = true
		session.Request = jsondoc.Assembled(session.Request.With("stream_options", options.With("include_usage", []byte("true"))))
	}
	return s
}

func (s *stream) Complete() bool {
	return len(s.choices) > 0 && !slices.ContainsFunc(s.choices, func(c *choice) bool { return !c.finished })
}

func (s *stream) Add(ctx context.Context, chunk jsondoc.Value) (last bool, err error) {
	choices, usage := chunk.Member("choices"), chunk.Member("usage")
	if err := chunk.CheckCase("", "choices"); err != nil {
		return false, err
	}
	if usage.IsSet() {
		s.usage = usage
	} else if choices.Kind() != abi.Array && !chunk.Member("id").IsSet() {
		// This is no chunk of a completion, so there is no telling where its text is.
		return false, nil
	}
	for key, value := range chunk.Members() {
		if s.isBeside(chunk, key, value) {
			s.beside[key.Str()] = value
			s.size += len(key.JSON())
		}
	}
	closing, err := s.forward(chunk)
	if err != nil {
		return false, err
	}
	for item := range choices.Items() {
		if c, _ := s.choice(item); !closing {
			if r := s.advance(ctx, c); r != nil {
				return false, r
			}
		}
	}
	if s.size+s.Out.Pending() > wire.MaxReplyBytes {
		return false, wire.ErrReplySize
	}
	return false, nil
}

func (s *stream) isBeside(chunk, key, value jsondoc.Value) bool {
	return key.Str() != "choices" && s.opaque.LeavesText(chunk, key, value)
}

// isAnnotation is true for the chunks in which Azure's filter reports on earlier text. They have choices but no
// identity, and clients drop them.
func isAnnotation(chunk jsondoc.Value) bool { return string(chunk.Member("object").JSON()) == `""` }

// forward keeps what must be checked of a chunk, and passes on the rest if that says anything.
// A closing chunk waits for the end, since it must follow all text.
func (s *stream) forward(chunk jsondoc.Value) (closing bool, err error) {
	choices := chunk.Member("choices")
	closing = choices.Count() <= 0 && (chunk.Member("usage").IsSet() || len(s.tail) > 0)
	for item := range choices.Items() {
		c, err := s.choice(item)
		if err != nil {
			return false, err
		}
		c.finished = c.finished || item.Member("finish_reason").HasText()
		closing = closing || c.finished
		if !isAnnotation(chunk) || !s.last.IsSet() {
			s.last = chunk
		}
	}

	envelope := s.open(chunk)
	news := !bytes.Equal(envelope, s.envelope)
	var items [][]byte
	for item := range choices.Items() {
		c, _ := s.choice(item)
		rest, more, err := s.keep(c, item, !closing && !isAnnotation(chunk))
		if err != nil {
			return false, err
		}
		items, news = append(items, rest), news || more
	}
	switch {
	case s.hidesUsage && items == nil && chunk.Member("usage").IsSet():
	case closing:
		s.tail = append(s.tail, withChoices(envelope, items...))
		s.size += len(chunk.JSON())
	case news:
		s.envelope = envelope
		s.Out.Add("", withChoices(envelope, items...))
	}
	return closing, nil
}

func withChoices(envelope jsondoc.Object, choices ...[]byte) []byte {
	return slices.Clip(envelope).Add("choices", jsondoc.Array(choices...)).JSON()
}

// open returns a chunk without its choices or any text. OpenAI pads each chunk to hide the length
// of its token, which means nothing once tokens are joined.
func (s *stream) open(chunk jsondoc.Value, more ...string) jsondoc.Object {
	without := append(more, "choices", "obfuscation")
	if s.hidesUsage {
		without = append(without, "usage")
	}
	for key := range s.beside {
		without = append(without, key)
	}
	return chunk.Without(without...)
}

func (s *stream) choice(item jsondoc.Value) (*choice, error) {
	index, err := 0, error(nil)
	if v := item.Member("index"); v.IsSet() {
		index, err = strconv.Atoi(string(v.JSON()))
	}
	if err != nil || index < 0 || index >= maxChoices {
		return nil, fmt.Errorf("a choice's index is not from 0 to %d", maxChoices-1)
	}
	return s.choiceAt(index), nil
}

func (s *stream) choiceAt(index int) *choice {
	at, found := slices.BinarySearchFunc(s.choices, index, func(c *choice, index int) int { return cmp.Compare(c.index, index) })
	if !found {
		c := &choice{index: index, message: merged{kind: abi.Object}, beside: latest{}, flows: map[string]*wire.Flow{}}
		s.choices = slices.Insert(s.choices, at, c)
	}
	return s.choices[at]
}

// keep merges what must be checked of one choice of a chunk, and returns the rest. news is false if that says nothing.
func (s *stream) keep(c *choice, item jsondoc.Value, mayOpen bool) (rest []byte, news bool, err error) {
	delta := item.Member("delta")
	if err := errors.Join(item.CheckCase("", choiceKeys...), delta.CheckCase("", messageKeys...)); err != nil {
		return nil, false, err
	}
	var forward jsondoc.Object
	if mayOpen {
		forward = c.openDelta()
		news = len(forward) > 0
	}
	c.noteOrder(delta)
	for key, value := range delta.Members() {
		switch name := key.Str(); {
		case name == "role":
		case slices.Contains(messageKeys, name), c.message.members[name] != nil, s.opaque.LeavesText(delta, key, value):
			s.size += len(key.JSON()) + len(value.JSON())
			err = errors.Join(err, c.message.addMember("", name, value))
		default:
			forward, news = forward.Add(name, value.JSON()), news || value.IsSet()
		}
	}
	out := jsondoc.Object{}.Int("index", int64(c.index)).Add("delta", forward.JSON())
	for key, value := range item.Members() {
		switch name := key.Str(); {
		case name == "index", name == "message", slices.Contains(copies, name):
		case slices.Contains(echoes, name):
			s.size += len(value.JSON())
			err = errors.Join(err, c.echoes.addMember("", name, value))
		case s.opaque.LeavesText(item, key, value):
			c.beside[name] = value
			s.size += len(key.JSON())
		default:
			out, news = out.Add(name, value.JSON()), news || value.IsSet()
		}
	}
	return out.JSON(), news, err
}

// openDelta names the role once, as clients join it like any other string.
func (c *choice) openDelta() jsondoc.Object {
	if c.hasRole {
		return nil
	}
	c.hasRole = true
	return jsondoc.Object{}.Text("role", "assistant")
}

// choiceDelta returns a choice with a delta, for more to be added.
func choiceDelta(index int, delta jsondoc.Object) jsondoc.Object {
	return jsondoc.Object{}.Int("index", int64(index)).Add("delta", delta.JSON()).Add("finish_reason", jsondoc.Null)
}
