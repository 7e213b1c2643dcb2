package chain

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// given is what each author said in the conversation, before any masking.
type given struct {
	transcripts []*transcript.Transcript
	// earlier holds the masked values that each gave in turns that only the provider still has.
	earlier map[transcript.Author][]string
	// texts holds each author's text as mask.Comparable gives it, and answers what has been looked up in it.
	texts   map[transcript.Author]string
	answers map[transcript.Author]map[string]bool
}

func (g *given) add(t *transcript.Transcript) {
	g.transcripts = append(g.transcripts, t)
	g.texts, g.answers = nil, nil
}

func (g *given) text(author transcript.Author) string {
	if text, ok := g.texts[author]; ok {
		return text
	}
	var b jsondoc.TextBuilder
	for _, t := range g.transcripts {
		for i := t.Start(t.Kept); i < len(t.Entries); i++ {
			if t.Entries[i].Author == author {
				t.AddText(&b, i)
			}
		}
	}
	for _, value := range g.earlier[author] {
		b.Add(jsondoc.String(value), jsondoc.Reading{})
	}
	if g.texts == nil {
		g.texts, g.answers = map[transcript.Author]string{}, map[transcript.Author]map[string]bool{}
	}
	g.texts[author], g.answers[author] = mask.Comparable(b.Text().String), map[string]bool{}
	return g.texts[author]
}

func (g *given) holds(author transcript.Author, characters string) bool {
	return strings.Contains(g.text(author), mask.Comparable(characters))
}

// by says of each of the values whether the author gave it. The map may have others too.
func (g *given) by(author transcript.Author, values []string) map[string]bool {
	text := g.text(author)
	answers := g.answers[author]
	fresh := slices.DeleteFunc(slices.Clone(values), func(value string) bool {
		_, asked := answers[value]
		return asked
	})
	if len(fresh) > 0 {
		maps.Copy(answers, mask.Given(text, fresh))
	}
	return answers
}

// unknown drops the spans whose value one of the authors gave.
func (g *given) unknown(text string, spans []Span, authors []transcript.Author) []Span {
	for _, author := range authors {
		if len(spans) == 0 {
			break
		}
		values := make([]string, len(spans))
		for i, s := range spans {
			values[i] = text[s.Start:s.End]
		}
		known := g.by(author, values)
		spans = slices.DeleteFunc(spans, func(s Span) bool { return known[text[s.Start:s.End]] })
	}
	return spans
}
