package wire

import (
	"context"
	"errors"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Flow is one text of a stream: how much of it has been read, and what has been sent.
type Flow struct {
	Field  transcript.Field
	judge  Judge
	filter Filter
	// decoded counts the bytes read of the text's JSON.
	decoded int
	sent    strings.Builder
	ended   bool
}

// ErrReach means that a stream cannot be finished, since the checked text does not begin with what was sent.
var ErrReach = errors.New("an output guard masked text that it had already cleared; the reach that it declares is too short")

// NewFlow begins a text.
func NewFlow(judge Judge, field transcript.Field) *Flow {
	return &Flow{Field: field, judge: judge, filter: judge.Filter(field)}
}

var endsInHighSurrogate = regexp.MustCompile(`(^|[^\\])(\\\\)*\\u[dD][89abAB]..$`)

// Escaped returns a JSON string's content with its escapes.
func Escaped(text jsondoc.Value) []byte {
	raw := text.JSON()
	return raw[1 : len(raw)-1]
}

// Quoted returns a JSON string's content, with its escapes, as a value.
func Quoted(escaped []byte) jsondoc.Value {
	return jsondoc.Assembled(slices.Concat([]byte(`"`), escaped, []byte(`"`)))
}

// Advance takes the text so far, with its escapes, and returns what is newly cleared. The caller must send that.
// If a block is certain it returns the refusal, which spares the upstream the rest of its reply.
func (f *Flow) Advance(ctx context.Context, escaped []byte) (string, *Refusal) {
	const escapeBytes = len(`\ud83d`)
	fresh := escaped[f.decoded:]
	if n := len(fresh); n >= escapeBytes && fresh[n-escapeBytes] == '\\' && endsInHighSurrogate.Match(fresh) {
		fresh = fresh[:n-escapeBytes]
	}
	if f.ended || len(fresh) == 0 {
		return "", nil
	}
	f.decoded += len(fresh)
	cleared := f.filter.Advance(ctx, Quoted(fresh).Bytes())
	if f.filter.Doomed() {
		if _, r := f.judge.Text(ctx, f.Field, Quoted(escaped)); r != nil {
			return "", r
		}
	}
	f.sent.WriteString(cleared)
	return cleared, nil
}

// End checks a text that is not the answer, and returns what has not been sent. If more comes, it waits for Rest.
func (f *Flow) End(ctx context.Context, escaped []byte) (string, *Refusal) {
	if f.ended || len(escaped) == 0 {
		return "", nil
	}
	f.ended = true
	checked, r := f.judge.Text(ctx, f.Field, Quoted(escaped))
	if r != nil {
		return "", r
	}
	return f.Rest(checked)
}

// HasSent reports whether any of the text was cleared. A nil Flow has sent nothing.
func (f *Flow) HasSent() bool { return f != nil && f.sent.Len() > 0 }

// Sent returns the text that was cleared.
func (f *Flow) Sent() string {
	if f == nil {
		return ""
	}
	return f.sent.String()
}

// Rest returns what has not been sent of the checked text.
func (f *Flow) Rest(checked jsondoc.Value) (string, *Refusal) {
	rest, continues := strings.CutPrefix(checked.Str(), f.Sent())
	if !continues {
		return "", &Refusal{
			Status: http.StatusServiceUnavailable, Code: CodeFailed, Stage: abi.Output, Final: true,
			Message: ErrReach.Error(),
		}
	}
	if f != nil {
		f.sent.WriteString(rest)
	}
	return rest, nil
}
