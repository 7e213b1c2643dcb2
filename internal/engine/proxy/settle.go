package proxy

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// settle checks the whole reply as if it had not been streamed, and sends what the flows have not.
// failure is the error event to end with, if the upstream's stream broke off.
func (s *stream) settle(ctx context.Context, failure []byte) *Refusal {
	if len(s.choices) == 0 && failure != nil && !s.out.begun {
		WriteJSON(s.out.w, http.StatusBadGateway, failure)
		return nil
	}
	whole, err := document.ParseValue(s.completion(failure != nil))
	if err != nil {
		return unreadable(err)
	}
	// A caller who hangs up has had some of the text, so the check and its record go ahead.
	checked, r := s.judge.Completion(context.WithoutCancel(ctx), whole)
	if r != nil {
		return r
	}
	envelope := s.open(s.last)
	if s.last.Member("usage").IsSet() {
		// Clients add up the usage of all chunks.
		envelope = s.open(reparse(s.last.With("usage", null)))
	}
	var chunks [][]byte
	for item := range reparse(checked).Member("choices").Items() {
		rest, r := s.choices[len(chunks)].rest(item)
		if r != nil {
			return r
		}
		chunks = append(chunks, append(member(slices.Clip(envelope), "choices", slices.Concat([]byte("["), rest, []byte("]"))), '}'))
	}
	if failure == nil {
		failure = []byte("[DONE]")
	}
	s.out.end(slices.Concat(chunks, s.tail, [][]byte{failure})...)
	return nil
}

func (s *stream) completion(broken bool) []byte {
	out := member(member([]byte{'{'}, "usage", s.usage.JSON()), "choices", []byte{'['})
	for i, c := range s.choices {
		if broken && !c.finished {
			// Half a call is not the call that the model meant, and nothing may run it. Its echoes go too.
			c.message.keys = slices.DeleteFunc(c.message.keys, func(key string) bool { return textFields[key] == "" })
			c.echoes = merged{}
		}
		if i > 0 {
			out = append(out, ',')
		}
		out = c.message.appendTo(append(out, `{"message":`...))
		for _, key := range c.echoes.keys {
			out = c.echoes.members[key].appendTo(member(out, key, []byte{}))
		}
		out = append(out, '}')
	}
	return append(out, "]}"...)
}

// rest turns a checked choice into the one delta that completes it.
func (c *choice) rest(checked document.Value) ([]byte, *Refusal) {
	delta := c.openDelta()
	for key, value := range checked.Member("message").Members() {
		name, raw := string(key.Bytes()), value.JSON()
		if f := c.flows[name]; f != nil && f.sent.Len() > 0 {
			rest, ok := strings.CutPrefix(string(value.Bytes()), f.sent.String())
			if !ok || value.Kind() != abi.String {
				return nil, &Refusal{
					Status: http.StatusServiceUnavailable, Code: "guardrail_failed", Stage: host.StageOutput,
					Message: "an output guard masked text that it had already cleared; the reach that it declares is too short",
				}
			}
			raw = quote(rest)
		}
		delta = member(delta, name, raw)
	}
	out := member(member([]byte{'{'}, "index", strconv.AppendInt(nil, int64(c.index), 10)), "delta", append(delta, '}'))
	for _, key := range echoes {
		out = member(out, key, checked.Member(key).JSON())
	}
	return append(out, `,"finish_reason":null}`...), nil
}

// refuse ends the stream with an error, or with the policy's reply for each of n choices.
func (s *stream) refuse(r *Refusal, request document.Value, n int) {
	s.out.pending = nil
	if r.Reply == "" {
		if s.out.begun {
			s.out.end(r.json())
		} else {
			r.Write(s.out.w)
		}
		return
	}
	stand := &standIn{refusal: r, envelope: request, usage: s.usage}
	if s.last.IsSet() {
		stand.envelope, n = s.last, max(n, s.choices[len(s.choices)-1].index+1)
	}
	var chunks [][]byte
	for i := range n {
		c, _ := s.choice(reparse(fmt.Appendf(nil, `{"index":%d}`, i)))
		text := r.Reply
		c.begun = c.begun && s.out.begun
		if f := c.flows["content"]; f != nil && f.sent.Len() > 0 {
			text = "\n\n" + text
		}
		chunks = append(chunks,
			stand.chunk(fmt.Sprintf(`{"index":%d,"delta":%s},"finish_reason":null}`, i, member(c.openDelta(), "content", quote(text))), nil),
			stand.chunk(fmt.Sprintf(`{"index":%d,"delta":{},"finish_reason":"stop"}`, i), nil))
	}
	if s.usage.IsSet() || string(request.At("/stream_options/include_usage").JSON()) == "true" {
		chunks = append(chunks, stand.chunk("", stand.usageJSON()))
	}
	s.out.end(append(chunks, []byte("[DONE]"))...)
}

// keepAlive is how long a held stream stays silent. Load balancers commonly give up after a minute.
const keepAlive = 15 * time.Second

// An eventWriter sends nothing until there is text to send, so that an early block can still be an HTTP error.
type eventWriter struct {
	w              http.ResponseWriter
	pending        []byte
	begun, started bool
	lastWrite      time.Time
}

func (e *eventWriter) add(data []byte) {
	e.pending = append(e.pending, "data: "...)
	for _, c := range data {
		// JSON has line ends only between its tokens, where they mean nothing. Here they would end the event.
		if c != '\n' && c != '\r' {
			e.pending = append(e.pending, c)
		}
	}
	e.pending = append(e.pending, "\n\n"...)
}

func (e *eventWriter) flush() {
	if time.Since(e.lastWrite) > keepAlive {
		e.pending, e.begun = append(e.pending, ":\n"...), true
	}
	if !e.begun || len(e.pending) == 0 {
		return
	}
	if !e.started {
		e.started = true
		e.w.Header().Set("Content-Type", "text/event-stream; charset=utf-8")
		e.w.Header().Set("Cache-Control", "no-cache")
		e.w.Header().Set("X-Accel-Buffering", "no")
	}
	// A failed write cancels the request's context, which ends the upstream's stream.
	_, _ = e.w.Write(e.pending)
	_ = http.NewResponseController(e.w).Flush()
	e.pending, e.lastWrite = e.pending[:0], time.Now()
}

func (e *eventWriter) end(events ...[]byte) {
	for _, data := range events {
		e.add(data)
	}
	e.begun, e.lastWrite = true, time.Now()
	e.flush()
}
