package model

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"
)

const (
	// inFlight is how many requests one call has under way.
	inFlight = 4
	// batchSize is the most that text-embeddings-inference takes by default.
	batchSize    = 32
	maxExchanges = 8192
)

// each calls f for 0 to n-1, a few at a time, and stops at the first error.
func each(ctx context.Context, n int, f func(ctx context.Context, i int) error) error {
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(inFlight)
	for i := 0; i < n && running.Err() == nil; i++ {
		group.Go(func() error { return f(running, i) })
	}
	if err := group.Wait(); err != nil {
		return err
	}
	// A deadline between two requests ends the loop without failing either.
	return ctx.Err()
}

// eachBatch calls f with runs of the texts, and the index of each run's first.
func eachBatch(ctx context.Context, texts []string, f func(ctx context.Context, first int, batch []string) error) error {
	return each(ctx, (len(texts)+batchSize-1)/batchSize, func(ctx context.Context, i int) error {
		first := i * batchSize
		return f(ctx, first, texts[first:min(first+batchSize, len(texts))])
	})
}

// risk orders findings. One without a score counts as certain.
func (f Finding) risk() float64 {
	risk := 0.0
	if f.Score != nil {
		risk = *f.Score
	} else if f.Flagged {
		risk = 1
	}
	if f.Flagged {
		return risk + 2
	}
	return risk
}

// worst returns the first of the riskiest findings.
func worst(findings []Finding) (found Finding) {
	for i, f := range findings {
		if i == 0 || f.risk() > found.risk() {
			found = f
		}
	}
	return found
}

// scanBatches reads the whole text with a model that takes several windows at once.
func (c *Client) scanBatches(ctx context.Context, text string, judge func(context.Context, []string) ([]Finding, error)) (Finding, error) {
	all := windows(text, c.room)
	texts, findings := make([]string, len(all)), make([]Finding, len(all))
	for i, w := range all {
		texts[i] = w.of(text)
	}
	err := eachBatch(ctx, texts, func(ctx context.Context, first int, batch []string) error {
		found, err := judge(ctx, batch)
		if err == nil && len(found) != len(batch) {
			err = unreadable("it does not have one result for each input")
		}
		if err != nil {
			return err
		}
		for i, f := range found {
			f.Start, f.End = all[first+i].start, all[first+i].end
			findings[first+i] = f
		}
		return nil
	})
	return worst(findings), err
}

// A question is put to a generative model about each window of a subject.
type question struct {
	// overhead is the room that the question takes, and grounded whether it reads the sources.
	overhead int
	grounded bool
	ask      func(context.Context, Subject) (Finding, error)
}

// scan puts each question about each window, and returns the worst answer.
func (c *Client) scan(ctx context.Context, s Subject, questions []question) (Finding, error) {
	var findings []Finding
	for _, q := range questions {
		found, err := c.scanWith(ctx, s, q)
		if err != nil {
			return Finding{}, err
		}
		findings = append(findings, found)
	}
	return worst(findings), nil
}

func (c *Client) scanWith(ctx context.Context, s Subject, q question) (Finding, error) {
	room := c.room - q.overhead
	s.Tool = shorten(s.Tool, room/16)
	s.Prompt = shorten(s.Prompt, max(room/4, room-len(s.Tool)-len(s.Text)-len(s.Sources)))
	room -= len(s.Tool) + len(s.Prompt)
	sources := []window{{}}
	if q.grounded && !blank(s.Sources) {
		forSources := min(len(s.Sources), max(room*2/3, room-len(s.Text)))
		sources, room = windows(s.Sources, forSources), room-forSources
	}
	texts := windows(s.Text, room)
	if len(texts)*len(sources) > maxExchanges {
		return Finding{}, fmt.Errorf(`the text would take more than %d requests; raise "context_tokens" if the model allows`, maxExchanges)
	}
	answers := make([]Finding, len(texts)*len(sources))
	err := each(ctx, len(answers), func(ctx context.Context, i int) (err error) {
		part, w := s, texts[i/len(sources)]
		part.Text, part.Sources = w.of(s.Text), sources[i%len(sources)].of(s.Sources)
		answers[i], err = q.ask(ctx, part.defused())
		answers[i].Start, answers[i].End = w.start, w.end
		return err
	})
	// A window is supported if any part of the sources supports it.
	findings := make([]Finding, len(texts))
	for i, answer := range answers {
		if best := &findings[i/len(sources)]; i%len(sources) == 0 || answer.risk() < best.risk() {
			*best = answer
		}
	}
	return worst(findings), err
}
