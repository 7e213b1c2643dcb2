// Package classify puts text to a cascade of models, in which each settles the request or hands it on.
package classify

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/finding"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// maxTiers is below the number of model calls that a check may make.
const maxTiers = 16

type tier struct {
	model, request        string
	passBelow, blockAbove float64
	canPass, canBlock     bool
}

// Setup reads the key tiers.
func Setup(config guard.Value) (guard.Func, error) {
	tiers := make([]tier, config.Get("tiers").Len())
	if len(tiers) == 0 || len(tiers) > maxTiers {
		return nil, errors.New(`"tiers" must list from 1 to ` + strconv.Itoa(maxTiers) + ` models, as in [{ model = "NAME" }]`)
	}
	for i := range tiers {
		v := config.Get("tiers").Index(i)
		pass, block := v.Get("pass_below"), v.Get("block_above")
		t := tier{
			v.Get("model").String(), finding.Request(v, "categories", "rule", "sources"),
			pass.Float(), block.Float(), pass.Exists(), block.Exists(),
		}
		place := "tiers[" + strconv.Itoa(i+1) + "]: "
		if t.canPass && t.canBlock && t.passBelow > t.blockAbove {
			return nil, errors.New(place + `"pass_below" is above "block_above"`)
		}
		if !t.canPass && !t.canBlock && i < len(tiers)-1 {
			return nil, errors.New(place + `needs "pass_below" or "block_above", or it could never settle a request`)
		}
		guard.Model(t.model, t.request)
		tiers[i] = t
	}
	guard.PerEntry()
	return func(req guard.Request) guard.Verdict { return check(req, tiers) }, nil
}

func check(req guard.Request, tiers []tier) guard.Verdict {
	var consulted []string
	for i := 0; ; i++ {
		t := tiers[i]
		reply := guard.Model(t.model, t.request)
		found := finding.Read(t.model, reply)
		consulted = append(consulted, `{"model":`+guard.Quote(t.model)+","+finding.Request(reply, "score", "ms")[1:])
		blocks, settled := t.decide(found, i == len(tiers)-1)
		if !settled {
			continue
		}
		found.Report()
		guard.Detail("tiers", "["+strings.Join(consulted, ",")+"]")
		if !blocks {
			return guard.Pass
		}
		what := cmp.Or(found.Category, "violation")
		if found.Code != "" {
			what += " [" + found.Code + "]"
		}
		return found.Block(what + " in " + found.Place(req))
	}
}

func (t tier) decide(found finding.Finding, last bool) (blocks, settled bool) {
	score := found.Score
	if !found.Scored && found.Flagged {
		score = 1
	}
	switch {
	case t.canBlock && score > t.blockAbove:
		return true, true
	case t.canPass && score < t.passBelow:
		return false, true
	case !last:
		return false, false
	case t.canPass != t.canBlock:
		// A single threshold is the line between the two.
		return t.canPass, true
	}
	return found.Flagged, true
}
