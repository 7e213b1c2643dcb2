package model

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
)

type labelScores []labelScore

type labelScore struct {
	Label string   `json:"label"`
	Score *float64 `json:"score"`
}

func isProbability(p *float64) bool { return p != nil && *p >= 0 && *p <= 1 }

// predict calls the /predict endpoint of text-embeddings-inference. That server applies softmax to any model with
// several labels. Where the labels are independent, one of them then scores high on any text, so the logits are needed.
func (c *Client) predict(ctx context.Context, texts []string) (findings []Finding, err error) {
	isRaw, isStated := c.config.Options["raw_scores"].(bool)
	results, err := c.scores(ctx, texts, isRaw)
	if err != nil {
		return nil, err
	}
	if !isStated && slices.ContainsFunc(results, labelScores.isMisnormalized) {
		if results, err = c.scores(ctx, texts, true); err != nil {
			return nil, err
		}
		isRaw = true
	}
	for _, labels := range results {
		score := labels.of(c.config.Label)
		// A server may ignore raw_scores.
		if isRaw && score != nil && !labels.sumToOne() {
			*score = 1 / (1 + math.Exp(-*score))
		}
		if !isProbability(score) {
			return nil, unreadable(fmt.Sprintf(`it has no score from 0 to 1 for the label %q; check "label"`, c.config.Label))
		}
		findings = append(findings, Finding{Flagged: *score >= 0.5, Score: score, Category: c.config.Label})
	}
	return findings, nil
}

func (c *Client) scores(ctx context.Context, texts []string, raw bool) ([]labelScores, error) {
	body := object{"truncate": false}
	if raw {
		body["raw_scores"] = true
	}
	results := make([]labelScores, 1)
	var err error
	if len(texts) == 1 {
		body["inputs"] = texts[0]
		err = c.post(ctx, body, &results[0])
	} else {
		// A flat list of two strings would be read as one pair of sentences.
		body["inputs"] = slices.Collect(slices.Chunk(texts, 1))
		err = c.post(ctx, body, &results)
	}
	return results, err
}

func (s labelScores) of(label string) *float64 {
	for _, l := range s {
		if strings.EqualFold(l.Label, label) {
			return l.Score
		}
	}
	return nil
}

// sumToOne reports whether the scores have been through softmax.
func (s labelScores) sumToOne() bool {
	sum := 0.0
	for _, l := range s {
		if !isProbability(l.Score) {
			return false
		}
		sum += *l.Score
	}
	return math.Abs(sum-1) < 0.002
}

// harms are labels of multi-label models, such as toxic-bert. A server does not say of which sort its model is.
var harms = []string{
	"toxic", "toxicity", "severe_toxic", "severe_toxicity", "obscene", "threat", "insult", "identity_hate", "identity_attack", "sexual_explicit",
}

// isMisnormalized reports whether softmax was applied to labels that can hold together, or all be false.
func (s labelScores) isMisnormalized() bool {
	known := 0
	for _, l := range s {
		if slices.Contains(harms, strings.ToLower(l.Label)) {
			known++
		}
	}
	hasHarmless := slices.ContainsFunc(harmless, func(label string) bool { return s.of(label) != nil })
	return known >= 2 && !hasHarmless && s.sumToOne()
}

// harmless are labels for none of the others, which shows that the model picks one.
var harmless = []string{"neutral", "normal", "safe", "ok", "none", "clean", "benign", "non-toxic", "non_toxic", "not_toxic"}

type moderationResult struct {
	Flagged    *bool               `json:"flagged"`
	Categories map[string]*bool    `json:"categories"`
	Scores     map[string]*float64 `json:"category_scores"`
}

// moderate calls an OpenAI-compatible /moderations endpoint.
func (c *Client) moderate(ctx context.Context, texts []string, selected []category) (findings []Finding, err error) {
	var reply struct{ Results []moderationResult }
	if err := c.post(ctx, object{"input": texts}, &reply); err != nil {
		return nil, err
	}
	for _, result := range reply.Results {
		found, err := result.finding(selected)
		if err != nil {
			return nil, err
		}
		findings = append(findings, found)
	}
	return findings, nil
}

func (r moderationResult) finding(selected []category) (Finding, error) {
	if r.Flagged == nil {
		return Finding{}, unreadable(`a result has no "flagged"`)
	}
	for _, c := range selected {
		if r.Categories[c.name] == nil {
			return Finding{}, fmt.Errorf("it does not judge the category %q", c.name)
		}
	}
	var findings []Finding
	for _, name := range slices.Sorted(maps.Keys(r.Categories)) {
		parent, _, _ := strings.Cut(name, "/")
		chosen := selected == nil || slices.ContainsFunc(selected, func(c category) bool { return c.name == name || c.name == parent })
		if !chosen || r.Categories[name] == nil {
			continue
		}
		f := Finding{Flagged: *r.Categories[name], Score: r.Scores[name]}
		if f.Score != nil && !isProbability(f.Score) {
			return Finding{}, unreadable("a score is not from 0 to 1")
		}
		// A name goes into reasons, so it must be one of ours and not whatever the server wrote.
		if slices.Contains(categoriesOf[Moderation], category{name: name}) {
			f.Category = name
		}
		findings = append(findings, f)
	}
	found := worst(findings)
	if selected == nil && *r.Flagged && !found.Flagged {
		return Finding{Flagged: true}, nil
	}
	return found, nil
}
