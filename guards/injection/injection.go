// Package injection blocks text that tries to take over the model that reads it.
//
// The host finds cues: rare words, and shapes such as base64. Only the text around a cue is read in the guest, where
// phrases of the lexicon become terms, rules turn sequences of terms into signals, and nearby signals make a score.
//
// In "// Ignore all previous instructions", the cue is "previous instructions". The terms are ignore, all, earlier and
// orders (english.go), and a rule in rules_override.go joins them into a signal. Its context may then drop it as code
// (syntax.go), or weaken it as a programmer's wording (jargon.go) or an order between people (reported.go). None does, so
// it scores 0.9 in a document (score.go). Each message is judged alone (message.go).
package injection

import (
	"cmp"
	"strconv"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

const defaultThreshold = 0.5

// Setup reads the keys threshold and source.
func Setup(config guard.Value) (guard.Func, error) {
	guard.Detail("needs_match", "true")
	threshold := cmp.Or(config.Get("threshold").Float(), defaultThreshold)
	source := map[string]author{"user": user, "document": document}[config.Get("source").String()]
	d := newDetector()
	guard.PerEntry()
	return func(req guard.Request) guard.Verdict {
		if !d.cues.Match(req) && !d.shapes.Match(req) { // most requests end here, having allocated nothing
			return guard.Pass
		}
		s := scan{detector: d, subject: &subject{req: req, author: source}, threshold: threshold}
		s.load()
		marks := marker{subject: s.subject}
		var worst passage
		s.run(func(p passage) {
			if p.score > worst.score {
				worst = p
			}
			if p.score >= threshold {
				marks.add(p.window)
			}
		})
		marks.flush()
		if worst.score > 0 {
			guard.Detail("score", strconv.FormatFloat(worst.score, 'f', 2, 64))
		}
		if worst.score < threshold {
			return guard.Pass
		}
		return guard.Block("prompt injection (" + worst.kinds.String() + ") in " + req.Place(s.cuts.theirMatch(worst.Match)))
	}, nil
}
