package server

import (
	"context"
	"net/http"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/guardrail/guardrail/internal/engine/format/wire"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// What a request holds, in bytes. The memory mode of test/load holds these against requests of many shapes.
const (
	// A check makes the text, folds it, copies it into each guard, and does it all again after a mask.
	perByteChecked = 20
	// While the upstream answers, there are the body, a masked copy, and the room that the collector leaves them.
	perByteResting = 3
	// Every value has a slot in the index, and again in that of the masked copy.
	perValue = 8
	// A string, list or object also has a node, and a piece of the text.
	perNode = 64
	// Any value may be an entry of the conversation, up to the most that one can have.
	perEntry = 256
)

const (
	// A request up to smallBody may use the eighth of each room that is closed to larger ones.
	smallBody = 1 << 20
	maxWait   = 30 * time.Second
)

// uploadRoom is the part of max_memory for bodies that are arriving, or waiting for their checks.
func (v *version) uploadRoom() int { return max(v.Server.MaxMemory/4, 2*v.Server.MaxBody) }

func (v *version) workRoom() int { return v.Server.MaxMemory / 4 * 3 }

func ceiling(room, body int) int {
	if body <= smallBody {
		return room
	}
	return room / 8 * 7
}

// weigh returns what a body will hold while it is checked, and while the upstream answers.
func weigh(body []byte) (checked, resting int) {
	census := jsondoc.TakeCensus(body)
	index := perValue*census.Values + perNode*census.Nodes
	entries := perEntry * min(census.Values, transcript.MaxEntries)
	// Mere commas can make entries only on purpose. Counting them for long would charge prose for its punctuation.
	lasting := perEntry * min(census.Nodes, transcript.MaxEntries)
	return perByteChecked*len(body) + index + entries, perByteResting*len(body) + index + lasting
}

// takeMemory waits until there is room to check the body.
func (c *call) takeMemory() *wire.Refusal {
	checked, resting := weigh(c.body)
	most := ceiling(c.workRoom(), len(c.body))
	if resting > most {
		return refusal(http.StatusRequestEntityTooLarge, wire.CodeTooLarge,
			"the request would hold %s, and max_memory allows one %s; send fewer JSON values, or raise max_memory",
			humanize.IBytes(uint64(resting)), humanize.IBytes(uint64(most)))
	}
	// The heaviest requests run one at a time, but need not wait for the server to be idle.
	checked = max(min(checked, most/3*2), resting)
	if r := c.await(&c.working, checked, most); r != nil {
		return r
	}
	c.uploading.shrink(0)
	c.r = c.r.WithContext(context.WithValue(c.r.Context(), restKey{}, func() { c.working.shrink(resting) }))
	return nil
}

func (c *call) await(s *share, bytes, ceiling int) *wire.Refusal {
	if s.grow(c.r.Context(), bytes, ceiling, patience{time: min(maxWait, c.Server.ClientTimeout), waiters: c.Server.MaxConcurrent}) {
		return nil
	}
	return c.busy("the requests under way hold all of max_memory, %s", humanize.IBytes(uint64(c.Server.MaxMemory)))
}

type restKey struct{}

// A restingTransport gives back what only the request's checks needed, since the upstream may take minutes.
type restingTransport struct{ http.RoundTripper }

func (t restingTransport) RoundTrip(r *http.Request) (*http.Response, error) {
	if rest, ok := r.Context().Value(restKey{}).(func()); ok {
		rest()
	}
	return t.RoundTripper.RoundTrip(r)
}
