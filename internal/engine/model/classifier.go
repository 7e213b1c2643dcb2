package model

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

type labelScores []struct {
	Label string   `json:"label"`
	Score *float64 `json:"score"`
}

func isProbability(p *float64) bool { return p != nil && *p >= 0 && *p <= 1 }

// predict calls the /predict endpoint of text-embeddings-inference.
func (c *Client) predict(ctx context.Context, texts []string) (findings []Finding, err error) {
	results := make([]labelScores, 1)
	if len(texts) == 1 {
		err = c.post(ctx, object{"inputs": texts[0], "truncate": false}, &results[0])
	} else {
		// A flat list of two strings would be read as one pair of sentences.
		err = c.post(ctx, object{"inputs": slices.Collect(slices.Chunk(texts, 1)), "truncate": false}, &results)
	}
	if err != nil {
		return nil, err
	}
	for _, labels := range results {
		var score *float64
		for _, l := range labels {
			if strings.EqualFold(l.Label, c.config.Label) {
				score = l.Score
			}
		}
		if !isProbability(score) {
			return nil, unreadable(fmt.Sprintf(`it has no score from 0 to 1 for the label %q; check "label"`, c.config.Label))
		}
		findings = append(findings, Finding{Flagged: *score >= 0.5, Score: score, Category: c.config.Label})
	}
	return findings, nil
}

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
