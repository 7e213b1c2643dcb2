// Package finding reads, reports and words a model's answer, the same way for each guard that asks one.
package finding

import (
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

// Finding is what one model said of a range of the text.
type Finding struct {
	Model, Category, Code string
	Flagged, Scored       bool
	Score                 float64
	Range                 guard.Match
}

// Read copies a reply, or one of its pieces.
func Read(model string, reply guard.Value) Finding {
	return Finding{
		Model: model, Category: reply.Get("category").String(), Code: reply.Get("code").String(),
		Flagged: reply.Get("flagged").Bool(), Scored: reply.Get("score").Exists(), Score: reply.Get("score").Float(),
		Range: guard.Match{Start: reply.Get("start").Int(), End: reply.Get("end").Int()},
	}
}

// Report attaches the finding to the verdict.
func (f Finding) Report() {
	guard.Detail("tier", guard.Quote(f.Model))
	if f.Scored {
		guard.Detail("score", strconv.FormatFloat(f.Score, 'g', -1, 64))
	}
	if f.Category != "" {
		guard.Detail("category", guard.Quote(f.Category))
	}
}

// Place names the messages that the range covers.
func (f Finding) Place(req guard.Request) string {
	first, last := req.Place(f.Range), req.Place(guard.Match{Start: max(f.Range.Start, f.Range.End-1)})
	if first == last {
		return first
	}
	return first + " to " + last
}

// Block refuses the request, and says which model found what.
func (f Finding) Block(what string) guard.Verdict {
	what += " (tier " + f.Model
	if f.Scored {
		what += ", score " + strconv.FormatFloat(f.Score, 'f', 2, 64)
	}
	return guard.Block(what + ")")
}

// Request returns a JSON object with those of the keys that the config has.
func Request(config guard.Value, keys ...string) string {
	var members []string
	for _, key := range keys {
		switch v := config.Get(key); v.Kind() {
		case guard.Absent:
		case guard.String:
			members = append(members, guard.Quote(key)+":"+guard.Quote(v.String()))
		default:
			members = append(members, guard.Quote(key)+":"+v.String())
		}
	}
	return "{" + strings.Join(members, ",") + "}"
}

// TopicThreshold returns the cosine similarity from which a config takes a sentence to be on a topic.
func TopicThreshold(config guard.Value) float64 {
	if v := config.Get("threshold"); v.Exists() {
		return v.Float()
	}
	return 0.45
}
