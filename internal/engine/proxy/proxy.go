// Package proxy guards OpenAI's chat completions on their way to a model and back.
package proxy

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// Chat answers a request for a chat completion, whose body has been read and whose headers are fit to forward.
// It returns the refusal that it answered with, if any.
func (u *Upstream) Chat(w http.ResponseWriter, r *http.Request, body []byte, j *Judge) *Refusal {
	request, err := readRequest(body)
	if err != nil {
		refusal := Invalid(err)
		refusal.Write(w)
		return refusal
	}
	x := &exchange{w: w, request: request, judge: j}
	if string(request.Member("stream").JSON()) == "true" {
		x.stream = x.newStream()
	}
	j.Model = request.Member("model")
	refusal := x.run(r, u)
	if refusal != nil {
		x.refuse(refusal)
	}
	return refusal
}

// readRequest refuses what an upstream could read otherwise than the guards do.
func readRequest(body []byte) (document.Value, error) {
	request, err := document.ParseValue(body)
	if err == nil {
		err = request.CheckCase("messages", "stream", "model")
	}
	if err == nil && request.Member("messages").Kind() != abi.Array {
		err = errors.New(`the request needs "messages", a list`)
	}
	return request, err
}

// An exchange is one request and its reply.
type exchange struct {
	w              http.ResponseWriter
	judge          *Judge
	request, reply document.Value
	// stream is nil unless the caller gets events.
	stream *stream
}

func (x *exchange) newStream() *stream {
	return &stream{judge: x.judge, out: &eventWriter{w: x.w, lastWrite: time.Now()}}
}

func (x *exchange) run(r *http.Request, u *Upstream) *Refusal {
	messages, body := x.request.Member("messages"), x.request.JSON()
	masked, refusal := x.judge.Messages(r.Context(), messages)
	if refusal != nil {
		return refusal
	}
	if masked {
		body = x.request.Replace([]document.Replacement{{Old: messages, New: x.judge.Transcript}})
	}
	res, refusal := u.call(r, "/chat/completions", body) //nolint:bodyclose // The linter expects an error beside a response.
	if refusal != nil {
		return refusal
	}
	defer res.Body.Close()
	if res.StatusCode >= http.StatusBadRequest {
		passOn(x.w, res)
		return nil
	}
	if encoding := res.Header.Get("Content-Encoding"); encoding != "" && encoding != "identity" {
		return unreadable(errors.New("it has a content encoding that was not asked for"))
	}
	copyHeader(x.w.Header(), res.Header)

	// The reply's own type decides how it is read, whatever the request asked for.
	kind := strings.ToLower(res.Header.Get("Content-Type"))
	if strings.HasPrefix(kind, "text/event-stream") || x.stream != nil && !strings.HasPrefix(kind, "application/json") {
		x.stream = x.newStream()
		return x.stream.relay(r.Context(), res.Body)
	}
	return x.whole(r.Context(), res)
}

func (x *exchange) whole(ctx context.Context, res *http.Response) *Refusal {
	body, err := readReply(res)
	if err != nil {
		return upstreamFailure(ctx, "the upstream's reply broke off", err)
	}
	if x.reply, err = document.ParseValue(body); err != nil {
		return unreadable(err)
	}
	// Some servers report an error with status 200.
	if failure := x.reply.Member("error"); failure.IsSet() && !x.reply.Member("choices").IsSet() && x.reply.CheckCase("choices") == nil {
		WriteJSON(x.w, res.StatusCode, body)
		return nil
	}
	body, refusal := x.judge.Completion(ctx, x.reply)
	if refusal == nil {
		WriteJSON(x.w, res.StatusCode, body)
	}
	return refusal
}

func readReply(res *http.Response) ([]byte, error) {
	if res.ContentLength < 0 || res.ContentLength > 1<<20 {
		body, err := io.ReadAll(io.LimitReader(res.Body, maxReplyBytes+1))
		if len(body) > maxReplyBytes {
			return nil, errReplySize
		}
		return body, err
	}
	body := make([]byte, res.ContentLength)
	_, err := io.ReadFull(res.Body, body)
	return body, err
}

func (x *exchange) refuse(r *Refusal) {
	n, _ := strconv.Atoi(string(x.request.Member("n").JSON()))
	n = min(max(n, 1), maxChoices)
	switch {
	case x.stream != nil:
		x.stream.refuse(r, x.request, n)
	case r.Reply == "":
		r.Write(x.w)
	default:
		stand := &standIn{refusal: r, envelope: x.request}
		if x.reply.IsSet() {
			stand.envelope, stand.usage = x.reply, x.reply.Member("usage")
		}
		WriteJSON(x.w, http.StatusOK, stand.completion(n))
	}
}
