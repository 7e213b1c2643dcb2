package proxy

import (
	"context"
	"net/http"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/engine/document"
)

// Chains holds each stage's guards in order.
type Chains map[host.Stage][]host.GuardInfo

// NewChains sorts a policy's guards by stage.
func NewChains(p host.Policy) Chains {
	chains := Chains{}
	for _, g := range p.Guards {
		chains[g.Stage] = append(chains[g.Stage], g)
	}
	return chains
}

// Judge turns one exchange with a model into checks. It serves one goroutine.
type Judge struct {
	Policy host.Pinned
	Chains Chains
	// Check is Policy.CheckJSON, with whatever the server records about a decision.
	Check func(ctx context.Context, request []byte) host.Decision
	// Context is the RunContext, with its tenant settled. It may be absent.
	Context document.Value
	// Model is the model that the caller asked for.
	Model document.Value
	// Transcript is the JSON of the messages so far, for guards that look back.
	Transcript []byte

	// answered keeps a text that a reply repeats from being counted, or asked about, twice.
	answered map[[2]string]host.Decision
}

// request returns a request's opening, to which the caller adds members and a closing brace.
func (j *Judge) request(stage host.Stage, field string, size int) []byte {
	own := append(make([]byte, 0, 64), `{"model":`...)
	if own = append(own, j.Model.JSON()...); j.Model.JSON() == nil {
		own = append(own, "null"...)
	}
	if field != "" {
		own = document.AppendQuote(append(own, `,"field":`...), field)
	}
	run := j.Context.With("deps", j.Context.Member("deps").With("proxy", append(own, '}')))
	out := append(make([]byte, 0, size+len(run)+128), `{"stage":"`...)
	return append(append(append(out, stage...), `","context":`...), run...)
}

// member appends a member to an object that is still open, unless its value is absent.
func member(out []byte, name string, value []byte) []byte {
	if value == nil {
		return out
	}
	if len(out) > 0 && out[len(out)-1] != '{' {
		out = append(out, ',')
	}
	return append(append(document.AppendQuote(out, name), ':'), value...)
}

func quote(s string) []byte { return document.AppendQuote(make([]byte, 0, len(s)+2), s) }

// Messages applies the tool_result, input and trajectory stages. It leaves what may go on in Transcript.
func (j *Judge) Messages(ctx context.Context, messages document.Value) (masked bool, r *Refusal) {
	j.Transcript = messages.JSON()
	if masked, r = j.toolResults(ctx, messages); r != nil {
		return false, r
	}
	for _, stage := range []host.Stage{host.StageInput, host.StageTrajectory} {
		if len(j.Chains[stage]) == 0 {
			continue
		}
		d := j.Check(ctx, append(member(j.request(stage, "", len(j.Transcript)), "messages", j.Transcript), '}'))
		if d.Verdict != host.Pass {
			return false, refusalOf(stage, d)
		}
		if d.Redacted {
			j.Transcript, masked = d.Messages, true
		}
	}
	return masked, nil
}

// maxLookBack bounds the bytes of transcript that the checks of one turn's tool results read between them.
const maxLookBack = 256 << 20

// toolResults checks old results too, since a client sends them again as it has them: unmasked.
func (j *Judge) toolResults(ctx context.Context, messages document.Value) (masked bool, r *Refusal) {
	results, err := document.ToolResults(messages)
	if err != nil {
		return false, Invalid(err)
	}
	if len(j.Chains[host.StageToolResult]) == 0 {
		return false, nil
	}
	var edits []document.Replacement
	var asks *Refusal
	lookBack := 0
	for _, result := range results {
		var transcript []byte
		if result.Latest {
			transcript = j.Transcript
		}
		if lookBack += len(transcript); lookBack > maxLookBack {
			return false, &Refusal{
				Status: http.StatusRequestEntityTooLarge, Code: "request_too_large",
				Message: "too many tool results in one turn for a conversation of this size",
			}
		}
		tool := member(member([]byte{'{'}, "id", quote(result.ID)), "name", quote(result.Name))
		tool = member(member(tool, "arguments", result.Arguments.JSON()), "result", result.Result.JSON())
		request := member(j.request(host.StageToolResult, "", len(tool)+len(transcript)), "tool", append(tool, '}'))
		switch d := j.Check(ctx, append(member(request, "messages", transcript), '}')); {
		case d.Verdict == host.Ask:
			asks = asks.withAsk(host.StageToolResult, d)
		case d.Verdict != host.Pass:
			return false, refusalOf(host.StageToolResult, d)
		case d.Redacted:
			edits = append(edits, document.Replacement{Old: result.Result, New: reparse(d.Tool).Member("result").JSON()})
		}
	}
	j.Transcript = messages.Replace(edits)
	return len(edits) > 0, asks
}

// reparse indexes JSON that came from parsed values, and so is valid.
func reparse(raw []byte) document.Value {
	v, err := document.ParseValue(raw)
	if err != nil {
		panic("proxy: assembled invalid JSON: " + err.Error())
	}
	return v
}
