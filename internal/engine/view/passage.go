package view

import (
	"cmp"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// A Passage is what a guard that judges each entry alone is given at a time: a message, a tool's result, or a field
// beside the messages.
type Passage struct {
	// Sum is equal for passages with the same text and author.
	Sum memo.Sum

	// first and last are its entries in the History. At the tool_result stage it has none.
	first, last int
	// alone is the passage as a request, and led the same after the end of another, which is after.
	alone, led *Request
	after      *Passage
	// text is its own, once it has been read from the history that readIn names.
	text   *Text
	readIn *transcript.Transcript
}

// leadBytes is how much of the passage before a guard with a reach is shown.
const leadBytes = 256

// Passages returns those in scope, at the input and tool_result stages. The caller must not change the list.
func (r *Request) Passages(scope Scope) []*Passage {
	if r.Stage == abi.ToolResult {
		scope = All
	}
	if r.passages[All] == nil {
		r.passages[All] = r.allPassages()
	}
	if r.passages[scope] != nil {
		return r.passages[scope]
	}
	t := r.History
	first := firstInScope(t, scope)
	in := make([]*Passage, 0, len(r.passages[All]))
	for _, p := range r.passages[All] {
		if p.first >= first && inScope(&t.Entries[p.first], scope) {
			in = append(in, p)
		}
	}
	r.passages[scope] = in
	return in
}

func (r *Request) allPassages() []*Passage {
	if r.Stage == abi.ToolResult {
		sum := r.ResultSum
		if sum == (memo.Sum{}) {
			sum = transcript.SumOfResult(r.Tool.Result, r.Opaque)
		}
		return []*Passage{{Sum: sum, alone: r}}
	}
	t := r.History
	all := make([]*Passage, 0, len(t.Entries))
	backing := make([]Passage, len(t.Entries))
	for first := t.Start(t.Kept); first < len(t.Entries); {
		p := &backing[len(all)]
		p.first, p.last, p.Sum = first, t.Unit(first), t.Sum(first)
		all = append(all, p)
		first = p.last + 1
	}
	return all
}

// IsBeside reports whether the passage belongs to no message.
func (r *Request) IsBeside(p *Passage) bool {
	return r.JudgesHistory() && r.History.Entries[p.first].Message == transcript.NoMessage
}

// Alone returns the request with one passage for its subject. If after is set, the text begins with the end of that
// one, and lead is where the passage's own begins.
func (r *Request) Alone(p, after *Passage) (_ *Request, lead int) {
	if p.alone == nil {
		p.alone = r.Only([]*Passage{p})
		p.alone.isAlone = true
	}
	if after == nil {
		return p.alone, 0
	}
	if p.led == nil || p.after != after {
		before, _ := r.Alone(after, nil)
		p.led, p.after = r.Only([]*Passage{p}), after
		p.led.isAlone, p.led.lead = true, tail(before.Text(All).String)
	}
	return p.led, p.led.Text(All).Starts[0]
}

func tail(text string) string {
	start := max(0, len(text)-leadBytes)
	for start > 0 && !utf8.RuneStart(text[start]) {
		start--
	}
	return text[start:]
}

// Only returns the request with just these passages in its text, whatever the scope. An edit of it is an edit of the whole.
func (r *Request) Only(passages []*Passage) *Request {
	if !r.JudgesHistory() {
		return r
	}
	only := r.unread()
	only.only, only.of = passages, r
	return only
}

// onlyPassage returns the one whose text is all of the request's, or nil.
func (r *Request) onlyPassage() *Passage {
	if len(r.only) != 1 || r.lead != "" {
		return nil
	}
	return r.only[0]
}

// read decodes a passage once, for all the requests that show only that.
func (p *Passage) read(r *Request) Text {
	if p.readIn != r.History {
		p.text, p.readIn = new(r.read(Conversation)), r.History
	}
	return *p.text
}

// unchanged returns what an edit that changes nothing gives: the request, or the one that it shows a part of.
func (r *Request) unchanged() *Request { return cmp.Or(r.of, r) }

// addPassages returns where the text of each begins.
func (r *Request) addPassages(b *jsondoc.TextBuilder) (starts []int) {
	size := len(r.lead)
	for _, p := range r.only {
		size += textSize(r.History.Entries[p.first : p.last+1])
	}
	b.Reserve(size, len(r.only))
	b.Lead(r.lead)
	for _, p := range r.only {
		start := b.Len()
		for i := p.first; i <= p.last; i++ {
			r.History.AddText(b, i)
		}
		if start > 0 && b.Len() > start {
			start++
		}
		starts = append(starts, start)
	}
	return starts
}

// textSize returns the bytes of JSON that the entries' text comes from.
func textSize(entries []transcript.Entry) (size int) {
	for i := range entries {
		for _, v := range entries[i].Text {
			size += len(v.JSON())
		}
	}
	return size
}

// shown returns the conversation that paths lead into, which for a passage alone is its own message.
func (r *Request) shown() *transcript.Transcript {
	if !r.isAlone {
		return r.History
	}
	if r.excerpt == nil {
		r.excerpt = r.History.Excerpt(r.only[0].first, r.only[0].last)
	}
	return r.excerpt
}
