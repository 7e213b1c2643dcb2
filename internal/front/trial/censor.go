package trial

import (
	"bytes"
	"context"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// censored returns a turn's rows, fit to keep. The second pass is for a value that is found in one place and stands
// without its cue in an earlier one.
func censored(ctx context.Context, censor *chain.Censor, checks []liveCheck) ([]Row, error) {
	rows := make([]Row, len(checks))
	for i, c := range checks {
		rows[i] = c.row
	}
	find := func(r *view.Request) (*view.Request, error) { return censor.Mask(ctx, r) }
	for _, mask := range []masker{find, censor.Spread} {
		p := pass{mask: mask}
		for i := range rows {
			if err := p.row(&rows[i]); err != nil {
				return nil, err
			}
		}
	}
	return rows, nil
}

// A masker returns a request with its subject masked.
type masker func(*view.Request) (*view.Request, error)

// A pass makes each part of a row the subject of a request, and masks that.
type pass struct {
	mask masker
	// last is the conversation of the row before, which the next most often shares, and masked what became of it.
	last   conversation
	masked *transcript.Transcript
}

func (p *pass) row(row *Row) (err error) {
	if row.Context, err = p.members(row.Context, "tenant", "turn", "usage"); err != nil {
		return err
	}
	history, err := p.history(row)
	if err != nil {
		return err
	}
	r, err := row.after(history)
	if err != nil {
		return err
	}
	switch {
	case row.Output != nil:
		return p.output(row, r)
	case row.Tool != nil:
		return p.tool(row, r)
	}
	return nil
}

func (c conversation) equal(other conversation) bool {
	return bytes.Equal(c.Messages, other.Messages) && bytes.Equal(c.Definitions, other.Definitions) && bytes.Equal(c.Other, other.Other)
}

func (p *pass) history(row *Row) (*transcript.Transcript, error) {
	if row.Messages == nil {
		return nil, nil
	}
	if !p.last.equal(row.conversation) {
		r, err := p.maskable(*row)
		if err != nil {
			return nil, err
		}
		if r, err = p.mask(r); err != nil {
			return nil, err
		}
		p.last, p.masked = row.conversation, r.History
	}
	masked := conversationOf(p.masked)
	if row.Stage == abi.Input || row.Stage == abi.Trajectory {
		row.Masked = row.Masked || !masked.equal(row.conversation)
	}
	row.conversation = masked
	return p.masked, nil
}

// maskable returns the check of all a row's messages, with their attachments made fit to keep, and without the signatures
// that keep thinking from being masked.
func (p *pass) maskable(row Row) (*view.Request, error) {
	t, err := row.read(0, transcript.NoGap)
	if err != nil {
		return nil, err
	}
	edits, err := p.attachmentEdits(t)
	if err != nil {
		return nil, err
	}
	for _, e := range t.Entries {
		if e.Seal.IsSet() {
			edits = append(edits, emptied(e.Seal))
		}
	}
	r, err := Row{Stage: abi.Input, Context: row.Context}.after(t)
	if err != nil {
		return nil, err
	}
	return r.Edited(edits)
}

func (p *pass) output(row *Row, r *view.Request) error {
	masked, err := p.mask(r)
	if err != nil {
		return err
	}
	row.Masked = row.Masked || !bytes.Equal(row.Output, masked.Subject())
	row.Output = masked.Subject()
	return nil
}

// tool masks the arguments and the result, though a stage judges only one of them.
func (p *pass) tool(row *Row, r *view.Request) error {
	tool := r.Tool
	for stage, subject := range map[abi.Stage]jsondoc.Value{abi.ToolCall: tool.Arguments, abi.ToolResult: tool.Result} {
		if !subject.IsSet() {
			continue
		}
		masked, err := p.mask(&view.Request{Stage: stage, Context: r.Context, History: r.History, Tool: tool})
		if err != nil {
			return err
		}
		row.Masked = row.Masked || stage == row.Stage && masked.Tool != tool
		tool = masked.Tool
	}
	whole := indexed(tool.JSON())
	var err error
	row.Tool, err = p.members(whole.Replace(mediaIn(whole.Member("result"))), "id", "name", "arguments", "result")
	return err
}

// members masks an object, apart from the named members.
func (p *pass) members(object []byte, apart ...string) ([]byte, error) {
	whole := indexed(object)
	rest := indexed(whole.Without(apart...).JSON())
	if rest.Count() == 0 {
		return object, nil
	}
	masked, err := p.value(rest)
	if err != nil {
		return nil, err
	}
	out := masked.Without()
	for _, name := range apart {
		out = out.Add(name, whole.Member(name).JSON())
	}
	return out.JSON(), nil
}

// value masks JSON that is no stage's subject.
func (p *pass) value(v jsondoc.Value) (jsondoc.Value, error) {
	masked, err := p.mask(&view.Request{
		Stage: abi.Output, Context: &view.Context{}, Output: []jsondoc.Value{v}, Field: transcript.OtherField,
	})
	if err != nil {
		return jsondoc.Value{}, err
	}
	return masked.Output[0], nil
}
