package view

import (
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// Reads says what a guard has looked at beside the text and the author of a passage. Its result holds for as long as
// those things stay the same too.
type Reads uint8

// What a guard can read.
const (
	// readsPlace is the message's number, and readsEnds whether it is the first and the last.
	readsPlace Reads = 1 << iota
	readsEnds
	// ReadsEnvelope is the JSON around the text: the message, or the tool's id, name and arguments.
	ReadsEnvelope
	readsTurn
	readsDeps
	readsContext
	// ReadsModel is a model's answer, which depends on the values that were hidden from it.
	ReadsModel
	// ReadsMore is anything else. Such a result is never remembered.
	ReadsMore
)

// ReadsOf returns what a guard learns from a path.
func (r *Request) ReadsOf(path string) Reads {
	first, rest := jsondoc.CutPointer(path)
	second, rest := jsondoc.CutPointer(rest)
	isHistory := first == "messages" || first == "context" && (second == "entries" || second == "outline")
	switch {
	case first == "text", first == "chars", first == "stage", first == "aside", first == "masked":
		return 0
	case first == "place":
		return readsPlace
	case first == "origin":
		return readsOfOrigin(rest)
	case isHistory && r.isAlone && first == "messages":
		return ReadsEnvelope
	case isHistory && r.isAlone:
		return ReadsEnvelope | readsPlace
	case isHistory:
		return ReadsMore
	case first == "context":
		return readsOfContext(second)
	case first == "tool" && r.Stage == abi.ToolResult:
		return ReadsEnvelope
	}
	return ReadsMore
}

func readsOfOrigin(path string) Reads {
	switch strings.TrimPrefix(path, "/") {
	case "author", "type", "start", "end":
		return 0
	case "first", "last":
		return readsEnds
	}
	return readsPlace | readsEnds
}

func readsOfContext(member string) Reads {
	switch member {
	case "tenant":
		return 0
	case "turn":
		return readsTurn
	case "deps":
		return readsDeps
	}
	return readsContext
}

var contextPaths = map[Reads]string{readsTurn: "/context/turn", readsDeps: "/context/deps", readsContext: "/context"}

// Surroundings returns the Sum of what those reads would find for a passage now.
func (r *Request) Surroundings(p *Passage, reads Reads) (memo.Sum, error) {
	h := memo.Begin("surroundings").Int(int(reads))
	if r.JudgesHistory() {
		addMessage(h, r.History, p, reads)
	} else if reads&ReadsEnvelope != 0 {
		h.Bytes(r.Tool.envelope())
	}
	sum := h.End()
	for _, read := range []Reads{readsTurn, readsDeps, readsContext} {
		if reads&read == 0 {
			continue
		}
		part, err := r.contextSum(read)
		if err != nil {
			return sum, err
		}
		sum = sum.Then(part)
	}
	return sum, nil
}

func addMessage(h *memo.Hasher, t *transcript.Transcript, p *Passage, reads Reads) {
	message := t.Entries[p.first].Message
	if message == transcript.NoMessage {
		return
	}
	if reads&readsPlace != 0 {
		h.Int(message).Int(t.Kept).Int(t.Messages[message].Turn)
	}
	if reads&readsEnds != 0 {
		first, last := t.Ends(message)
		h.Bool(first).Bool(last)
	}
	if reads&ReadsEnvelope != 0 {
		h.Bytes(t.Messages[message].JSON()).Int(p.first - t.Start(message))
		if tool := t.Entries[p.first].Tool; tool != nil {
			h.Bytes([]byte(tool.Name))
		}
	}
}

// contextSum hashes a part of the context once, since deps may be large.
func (r *Request) contextSum(read Reads) (memo.Sum, error) {
	if sum, ok := r.contextSums[read]; ok {
		return sum, nil
	}
	value, err := r.Lookup(contextPaths[read])
	if err != nil {
		return memo.Sum{}, err
	}
	if r.contextSums == nil {
		r.contextSums = map[Reads]memo.Sum{}
	}
	r.contextSums[read] = memo.Begin("context").Bytes(value.JSON()).End()
	return r.contextSums[read], nil
}
