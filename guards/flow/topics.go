package flow

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/finding"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// topics tells what a user's message is about.
type topics struct {
	model string
	names []string
	// opening is the request to the model, without its closing brace.
	opening   string
	threshold float64
}

func readTopics(config guard.Value) (topics, error) {
	t := topics{model: config.Get("model").String(), threshold: finding.TopicThreshold(config)}
	var examples []string
	for v := range config.Get("topics").Items() {
		t.names = append(t.names, v.Get("name").String())
		examples = append(examples, v.Get("examples").String())
	}
	switch {
	case (t.model == "") != (t.names == nil):
		return t, errors.New(`"topics" and "model" go together`)
	case slices.Contains(t.names, ""):
		return t, errors.New(`a topic's "name" is empty`)
	case t.names != nil:
		t.opening = `{"topics":[` + strings.Join(examples, ",") + "]"
		guard.Model(t.model, t.opening+"}")
	}
	return t, nil
}

func (t topics) selector(v guard.Value) (selector, error) {
	name := v.Get("topic").String()
	for _, key := range []string{"tools", "arguments", "result", "result_matches"} {
		if v.Get(key).Exists() {
			return selector{}, fmt.Errorf(`%q is about a call and "topic" about a message; give each a table of its own`, key)
		}
	}
	if !slices.Contains(t.names, name) {
		return selector{}, errors.New(`"topics" has none named ` + strconv.Quote(name))
	}
	return selector{topic: name}, nil
}

// A remark is all that the user said between two turns of the model.
type remark struct {
	// after is the number of the model's turns before it.
	after int
	texts []string
	// topics are those of its sentences, each once, in order.
	topics []string
}

func readRemarks(req guard.Request) (all []remark) {
	for e := range req.Entries() {
		if e.Type() != guard.EntryInput || e.Author() != guard.ByUser {
			continue
		}
		if len(all) == 0 || all[len(all)-1].after != e.Turn() {
			all = append(all, remark{after: e.Turn()})
		}
		last := &all[len(all)-1]
		last.texts = append(last.texts, strings.ToValidUTF8(e.Text(), " "))
	}
	return all
}

// find gives the remarks their topics, in one call to the model.
func (t topics) find(remarks []remark) {
	var text strings.Builder
	ends := make([]int, len(remarks))
	for i, r := range remarks {
		text.WriteString(strings.Join(r.texts, "\n") + "\n")
		ends[i] = text.Len()
	}
	for piece := range guard.Model(t.model, t.opening+`,"text":`+guard.Quote(text.String())+"}").Get("pieces").Items() {
		end := piece.Get("end").Int()
		// Only the piece for the whole of a short text takes in the last line feed. It would mix the remarks.
		if end == text.Len() || piece.Get("score").Float() < t.threshold {
			continue
		}
		i, _ := slices.BinarySearch(ends, end)
		if name := t.names[piece.Get("topic").Int()]; !slices.Contains(remarks[i].topics, name) {
			remarks[i].topics = append(remarks[i].topics, name)
		}
	}
}

// A dialog is what the user has said, and the replay has not come to yet.
type dialog struct {
	*machine
	remarks []remark
	// verdict is on the latest remark that was heard.
	verdict guard.Verdict
}

func (m *machine) readDialog(req guard.Request) *dialog {
	d := &dialog{machine: m}
	if m.topics.names == nil {
		return d
	}
	d.remarks = readRemarks(req)
	movesByTopic := slices.ContainsFunc(m.transitions, func(t transition) bool { return t.topic != "" })
	if !movesByTopic {
		d.remarks = d.remarks[max(0, len(d.remarks)-1):]
	}
	m.topics.find(d.remarks)
	return d
}

// hear applies the remarks that came before a turn of the model. One that a rule refuses changes nothing.
func (d *dialog) hear(now states, turn int) states {
	for len(d.remarks) > 0 && d.remarks[0].after < turn {
		said := d.remarks[0].topics
		d.remarks = d.remarks[1:]
		d.verdict = d.judgeTopics(now, said)
		if !d.verdict.Blocks {
			now = d.afterTopics(now, said, "")
		}
	}
	return now
}

// judgeTopics lets a remark's other topics count first, so that one message can both give the order and ask for the refund.
func (m *machine) judgeTopics(now states, said []string) guard.Verdict {
	for _, r := range m.rules {
		if slices.Contains(said, r.topic) && m.afterTopics(now, said, r.topic)&^r.permitted != 0 {
			return guard.Block(r.reason)
		}
	}
	return guard.Pass
}

func (m *machine) afterTopics(now states, said []string, except string) states {
	for _, topic := range said {
		taken := make(effect, len(m.transitions))
		for i, t := range m.transitions {
			if t.topic == topic && topic != except {
				taken[i] = yes
			}
		}
		now = m.after(now, []effect{taken})
	}
	return now
}
