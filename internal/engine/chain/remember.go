package chain

import (
	"encoding/binary"
	"fmt"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// The memo's note for a guard, a tenant and a passage is one of three:
//
//   - Empty: the guard had nothing to say.
//   - One byte: what else the guard read. Its result is then under a key that has those things in it too.
//   - Longer: its result, encrypted, since a reason, a label or a detail could quote the text.

// identify gives a guard the Sum of all that its results depend on, so that a reload forgets only what it changes.
func (g *guard) identify(models map[string]*model.Client) {
	settings := fmt.Sprintf("%q", []any{g.Guard.Guard, g.Stage, g.Tenant, g.Action, g.Grant, fmt.Sprint(g.Timeout, g.Memory, g.Reuse)})
	h := memo.Begin("guard").Text(settings).Bytes(g.Config).Bytes(g.Wasm)
	if g.Script != nil {
		h.Text(g.Script.Code())
	}
	var sum memo.Sum
	for _, grant := range g.Grant {
		name, isModel := strings.CutPrefix(grant, policy.GrantModel)
		if client := models[name]; isModel && client != nil {
			g.models = append(g.models, namedModel{name, client})
			sum = sum.Then(client.Sum())
		}
	}
	g.sum = h.End().Then(sum)
}

type namedModel struct {
	name string
	*model.Client
}

func (x *Exchange) tenantSum() memo.Sum {
	if x.tenant == (memo.Sum{}) {
		x.tenant = memo.Begin("tenant").Bytes([]byte(x.Run.Tenant)).End()
	}
	return x.tenant
}

func (r *round) key(i int) memo.Sum {
	var before memo.Sum
	if p := r.before(i); p != nil {
		before = p.Sum
	}
	return r.stem.Then(r.passages[i].Sum).Then(before)
}

// keyWith returns the key for a result that depends on more than the passage.
func (r *round) keyWith(i int, reads view.Reads) (_ memo.Sum, ok bool) {
	around, err := r.doc.Surroundings(r.passages[i], reads)
	key := r.key(i).Then(around)
	hidden := r.exchange.hiddenFrom(r.guard)
	if err != nil || reads&view.ReadsModel == 0 || hidden.Len() == 0 {
		return key, err == nil
	}
	alone, _ := r.doc.Alone(r.passages[i], r.before(i))
	shown, err := conceal(hidden, alone.Text(view.All).String)
	if len(shown.spans) > 0 {
		key = key.Then(memo.Begin("concealed").Bytes([]byte(shown.text)).End())
	}
	return key, err == nil
}

// recall returns a nil result for a passage of which the guard had nothing to say.
func (r *round) recall(i int) (_ *guest.Result, known bool) {
	key := r.key(i)
	note, known := r.host.memo.Get(key)
	if len(note) == 1 {
		if key, known = r.keyWith(i, view.Reads(note[0])); known {
			note, known = r.host.memo.Get(key)
		}
	}
	if !known || len(note) == 0 {
		return nil, known
	}
	note, known = memo.Open(key, note)
	if !known {
		return nil, false
	}
	return decodeResult(note), true
}

func (r *round) remember(i int, result *guest.Result) {
	if result.Asked || result.Reads&view.ReadsMore != 0 {
		return
	}
	key := r.key(i)
	if result.Reads != 0 {
		r.host.memo.Put(key, []byte{byte(result.Reads)})
		var ok bool
		if key, ok = r.keyWith(i, result.Reads); !ok {
			return
		}
	}
	var note []byte
	if result.Blocked || len(result.Spans) > 0 || result.Details != nil {
		note = memo.Seal(key, encodeResult(result))
	}
	r.host.memo.Put(key, note)
}

// fields is a list of numbers and strings. An agent's turn reads hundreds of results, which JSON would make its main cost.
type fields []byte

func (f *fields) putInt(n int) { *f = binary.AppendVarint(*f, int64(n)) }

func (f *fields) putText(s string) {
	f.putInt(len(s))
	*f = append(*f, s...)
}

func (f *fields) int() int {
	n, size := binary.Varint(*f)
	*f = (*f)[size:]
	return int(n)
}

func (f *fields) text() string {
	size := f.int()
	s := string((*f)[:size])
	*f = (*f)[size:]
	return s
}

func encodeResult(result *guest.Result) []byte {
	f := fields{0}
	if result.Blocked {
		f[0] = 1
	}
	f.putText(result.Reason)
	f.putInt(len(result.Spans))
	for _, s := range result.Spans {
		f.putInt(s.Start)
		f.putInt(s.End)
		f.putText(s.Label)
	}
	for key, value := range result.Details {
		f.putText(key)
		f.putText(string(value))
	}
	return f
}

func decodeResult(note []byte) *guest.Result {
	f := fields(note[1:])
	result := &guest.Result{Blocked: note[0] == 1, Reason: f.text()}
	for range f.int() {
		result.Spans = append(result.Spans, Span{Start: f.int(), End: f.int(), Label: f.text()})
	}
	if len(f) > 0 {
		result.Details = details{}
	}
	for len(f) > 0 {
		key := f.text()
		result.Details[key] = []byte(f.text())
	}
	return result
}
