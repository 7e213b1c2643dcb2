package local

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/model/encoder"
	"github.com/guardrail/guardrail/internal/engine/model/tokenizer"
)

// A tag is a token's label: "B-PER" begins a person's name, "I-PER" goes on with it, and "O" has no type.
type tag struct {
	entityType string
	begins     bool
}

func readTag(label string) tag {
	if label == "O" {
		return tag{}
	}
	if len(label) > 2 && strings.Contains("BIELSU", label[:1]) && strings.Contains("-_", label[1:2]) {
		return tag{model.EntityType(label[2:]), strings.Contains("BSU", label[:1])}
	}
	return tag{entityType: model.EntityType(label)}
}

func (m *Model) fitEntities() error {
	if m.info.Head != encoder.HeadToken {
		return errors.New(`it does not label tokens, which kind = "entities" needs`)
	}
	for _, label := range m.info.Labels {
		m.tags = append(m.tags, readTag(label))
	}
	if !slices.Contains(m.tags, tag{}) {
		return errors.New(`it lacks the label "O" for words that are no name; see "id2label" in its config.json`)
	}
	return nil
}

// EntityTypes implements model.Local.
func (m *Model) EntityTypes() (types []string) {
	for _, t := range m.tags {
		if t.entityType != "" && !slices.Contains(types, t.entityType) {
			types = append(types, t.entityType)
		}
	}
	return types
}

// A guess is a token's likeliest tag that has a type, and the probability that it is part of any name.
type guess struct {
	tag
	score float64
}

// A token is part of a name if that is likelier than not, even where the types divide the probability among them.
const isName = 0.5

func (m *Model) guess(logits []float32) (g guess) {
	best := 0.0
	for i, share := range softmax(logits) {
		if m.tags[i].entityType == "" {
			continue
		}
		g.score += share
		if share > best {
			g.tag, best = m.tags[i], share
		}
	}
	return g
}

// Entities implements model.Local.
func (m *Model) Entities(ctx context.Context, text string) ([]model.Entity, error) {
	tokens, err := m.encode(ctx, text)
	if err != nil {
		return nil, err
	}
	all := windows(len(tokens), m.room)
	guesses := make([]guess, len(tokens))
	before, _ := m.tokenizer.Specials()
	err = cores.each(ctx, len(all), func(ctx context.Context, i int) error {
		logits, err := m.encoder.Logits(ctx, m.tokenizer.Frame(tokens[all[i].start:all[i].end]))
		if err != nil {
			return err
		}
		own := ownPart(all, i)
		for at := own.start; at < own.end; at++ {
			row := before + at - all[i].start
			guesses[at] = m.guess(logits[row*len(m.tags):][:len(m.tags)])
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return join(text, words(text, tokens, guesses)), nil
}

// ownPart gives a window its half of each overlap, so that every token is judged with context on both sides.
func ownPart(all []window, i int) window {
	own := all[i]
	if i > 0 {
		own.start = (all[i-1].end + all[i].start) / 2
	}
	if i+1 < len(all) {
		own.end = (all[i].end + all[i+1].start) / 2
	}
	return own
}

// A word is a range of the text with the guess for its first token, the only one that models are trained on.
type word struct {
	start, end int
	guess
}

func words(text string, tokens []tokenizer.Token, guesses []guess) (all []word) {
	for i, token := range tokens {
		spelling := strings.TrimLeftFunc(text[token.Start:token.End], unicode.IsSpace)
		start := token.End - len(spelling)
		end := start + len(strings.TrimRightFunc(spelling, unicode.IsSpace))
		switch last := len(all) - 1; {
		case start == end:
		case last >= 0 && sameWord(text, all[last].end, start):
			all[last].end = end
		default:
			all = append(all, word{start, end, guesses[i]})
		}
	}
	return all
}

// sameWord reports whether a token that begins at start goes on with the word that ends at end.
// Each character of a script without spaces is a word.
func sameWord(text string, end, start int) bool {
	if start < end {
		return true
	}
	spells := func(r rune) bool {
		return unicode.In(r, unicode.L, unicode.M, unicode.N) && !unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
	}
	left, _ := utf8.DecodeLastRuneInString(text[:end])
	right, _ := utf8.DecodeRuneInString(text[start:])
	return spells(left) && spells(right) && !strings.ContainsFunc(text[end:start], unicode.IsSpace)
}

// join makes one entity of the words of a name.
func join(text string, words []word) (entities []model.Entity) {
	open := false
	for _, w := range words {
		switch last := len(entities) - 1; {
		case w.score < isName:
			open = false
		case open && continues(text, entities[last], w):
			entities[last].End = w.end
			entities[last].Score = max(entities[last].Score, min(1, w.score))
		default:
			entities = append(entities, model.Entity{Start: w.start, End: w.end, Type: w.entityType, Score: min(1, w.score)})
			open = true
		}
	}
	return entities
}

// continues never joins across a line or a tab, which part messages, members and cells.
func continues(text string, e model.Entity, w word) bool {
	gap := text[e.End:w.start]
	if w.entityType != e.Type || strings.ContainsAny(gap, "\n\t") {
		return false
	}
	return !w.begins || gap == ""
}
