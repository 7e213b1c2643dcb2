package trial

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// VersionKey is the first member of a captured row, and holds the version of its format.
const VersionKey = "guardrail_capture"

const rowVersion = 1

// Row is a check as the check API takes it, with what only the proxy knows of one. Its JSON is a stored format.
// Its values never change, so goroutines can share them.
type Row struct {
	Version whole  `json:"guardrail_capture"`
	ID      string `json:"id"`
	Time    string `json:"time"`
	// Verdict and Guard are the live policy's. Masked is true if values that its guards saw are masked here.
	Verdict chain.Verdict `json:"verdict"`
	Guard   string        `json:"guard,omitempty"`
	Masked  bool          `json:"masked,omitempty"`

	Stage   abi.Stage       `json:"stage"`
	Context json.RawMessage `json:"context"`
	Output  json.RawMessage `json:"output,omitempty"`
	Tool    json.RawMessage `json:"tool,omitempty"`

	// These mean what they do in a view.Request.
	Field  transcript.Field `json:"field,omitempty"`
	Aside  bool             `json:"aside,omitempty"`
	Seen   bool             `json:"seen,omitempty"`
	Opaque bool             `json:"opaque,omitempty"`

	// Kept counts the first messages, which the provider holds, and Gap is one of gapNames.
	Kept whole  `json:"kept,omitempty"`
	Gap  string `json:"gap,omitempty"`
	conversation
}

// A whole number may come back as 1.0 from a tool that has added labels.
type whole = float64

// A conversation has only the text of what stood beside the messages, and so none of the credentials there.
type conversation struct {
	Messages    json.RawMessage `json:"messages,omitempty"`
	Definitions json.RawMessage `json:"definitions,omitempty"`
	Other       json.RawMessage `json:"other,omitempty"`
}

var gapNames = []string{transcript.NoGap: "", transcript.Abridged: "abridged", transcript.Gone: "gone"}

func rowOf(r *view.Request) Row {
	// Only a Go caller's deps can fail to encode.
	context, _ := r.Lookup("/context")
	row := Row{Version: rowVersion, Stage: r.Stage, Context: context.JSON(), Field: r.Field, Aside: r.Aside, Seen: r.Seen}
	switch {
	case r.Stage == abi.Output && r.Opaque != nil:
		row.Output = jsondoc.Quote(r.Text(view.Conversation).String)
	case r.Stage == abi.Output:
		row.Output = r.Subject()
	case r.Tool != nil:
		row.Tool, row.Opaque = r.Tool.JSON(), r.Opaque != nil
	}
	if t := r.History; t != nil {
		row.Kept, row.Gap = whole(t.Kept), gapNames[t.Gap]
		row.conversation = conversation{messagesOf(t), beside(t, transcript.ToolDefinition), beside(t, transcript.Other)}
	}
	return row
}

// messagesOf writes down the role of a reply's message, which is the assistant's whether or not it says so.
func messagesOf(t *transcript.Transcript) []byte {
	list := t.List()
	var edits []jsondoc.Replacement
	for i, message := range slices.Collect(list.Items()) {
		m := t.Messages[i]
		isMessage := m.Role != "" || message.Member("type").Str() == "message"
		if m.Author == transcript.Assistant && isMessage && !strings.EqualFold(message.Member("role").Str(), "assistant") {
			edits = append(edits, jsondoc.Replacement{Old: message, New: message.With("role", jsondoc.Quote("assistant"))})
		}
	}
	return list.Replace(edits)
}

// beside lists the texts of one kind that belong to no message.
func beside(t *transcript.Transcript, kind transcript.Kind) []byte {
	var texts [][]byte
	for i := t.Start(len(t.Messages)); i < len(t.Entries); i++ {
		if t.Entries[i].Kind == kind {
			texts = append(texts, jsondoc.Quote(t.PlainText(i)))
		}
	}
	if texts == nil {
		return nil
	}
	return jsondoc.Array(texts...)
}

// ReadRow reads a line of a capture.
func ReadRow(line jsondoc.Value) (row Row, err error) {
	if version, _ := strconv.ParseFloat(string(line.Member(VersionKey).JSON()), 64); version != rowVersion {
		return row, fmt.Errorf("%q must be the number %d; a later version needs a later guardrail", VersionKey, rowVersion)
	}
	err = json.Unmarshal(line.JSON(), &row)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return row, fmt.Errorf("%q of a captured row cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	return row, err
}

func indexed(raw json.RawMessage) jsondoc.Value {
	if raw == nil {
		return jsondoc.Value{}
	}
	return jsondoc.Assembled(raw)
}

// Request returns the check, for one goroutine.
func (row Row) Request() (*view.Request, error) {
	gap := slices.Index(gapNames, row.Gap)
	if gap < 0 {
		return nil, errors.New(`"gap" must be "abridged" or "gone"`)
	}
	history, err := row.read(int(row.Kept), transcript.Gap(gap))
	if err != nil {
		return nil, err
	}
	return row.after(history)
}

// after returns the check with a history that has been read.
func (row Row) after(history *transcript.Transcript) (*view.Request, error) {
	r, err := view.Parts{Stage: row.Stage, History: history, Output: indexed(row.Output), Tool: indexed(row.Tool), Context: indexed(row.Context)}.Request()
	if err != nil {
		return nil, err
	}
	r.Field, r.Aside, r.Seen = row.Field, row.Aside, row.Seen
	if row.Opaque {
		r.Opaque = format.Vocabulary.Opaque
	}
	return r, nil
}

// read returns nil for a row without messages.
func (c conversation) read(kept int, gap transcript.Gap) (*transcript.Transcript, error) {
	if c.Messages == nil || string(c.Messages) == "null" {
		return nil, nil
	}
	var earlier jsondoc.Value
	if kept != 0 {
		var all [][]byte
		for message := range indexed(c.Messages).Items() {
			all = append(all, message.JSON())
		}
		if kept < 0 || kept > len(all) {
			return nil, errors.New(`"kept" must be from 0 to the number of messages`)
		}
		earlier, c.Messages = indexed(jsondoc.Array(all[:kept]...)), jsondoc.Array(all[kept:]...)
	}
	return format.Vocabulary.ReadAfter(indexed(c.json()), earlier, gap, func(r *transcript.Reader, body jsondoc.Value) {
		r.List(body.Member("messages"))
		r.Definitions(body.Member("definitions"))
		for text := range body.Member("other").Items() {
			r.Data(text)
		}
	})
}

func (c conversation) json() []byte {
	return jsondoc.Object{}.Add("messages", c.Messages).Add("definitions", c.Definitions).Add("other", c.Other).JSON()
}

// conversationOf undoes read, where no message was kept.
func conversationOf(t *transcript.Transcript) conversation {
	return conversation{t.Body.Member("messages").JSON(), t.Body.Member("definitions").JSON(), t.Body.Member("other").JSON()}
}

// Turn is the checks of one request that has been answered.
type Turn struct {
	id     string
	time   time.Time
	tenant string
	size   int
	watch  *chain.Watch
	// checks is worked out by the first worker that needs it, since a request's views serve one goroutine.
	checks func() []liveCheck
}

// A liveCheck is a row in the clear, and what the live policy made of it.
type liveCheck struct {
	row    Row
	ruling Ruling
	memory chain.Memory
}

// NewTurn takes over the checks of an exchange that is over. There must be one at least. They keep the
// request's body alive, whatever part of it they read.
func NewTurn(id string, bodySize int, watch *chain.Watch) *Turn {
	t := &Turn{id: id, time: time.Now().UTC(), tenant: watch.Checks[0].Request.Context.Tenant, size: bodySize + watch.Size(), watch: watch}
	t.checks = sync.OnceValue(func() (all []liveCheck) {
		for _, checked := range watch.Checks {
			row, ruling := rowOf(checked.Request), RulingOf(checked, false)
			row.ID, row.Time = id, t.time.Format(time.RFC3339)
			row.Verdict, row.Guard = ruling.Verdict, ruling.Guard
			all = append(all, liveCheck{row, ruling, checked.Memory})
		}
		return all
	})
	return t
}
