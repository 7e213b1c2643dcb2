package train

import (
	"errors"
	"fmt"
	"iter"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/view"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

const (
	// minRows of each class give every fold two.
	minRows  = 2 * folds
	maxRows  = 200_000
	maxBytes = 256 << 20
)

// Examples are distinct texts with their labels.
type Examples struct {
	texts      []string
	violations []bool
	// skipped counts the rows that were blank or repeated an earlier one.
	skipped int
}

// Collect takes each text once, since a copy in another fold would flatter the figures.
// A text with both labels stays twice: it is as uncertain as its labellers found it.
func Collect(rows iter.Seq[dataset.Row]) (*Examples, error) {
	type example struct {
		text      string
		violation bool
	}
	e, seen, counts, size := &Examples{}, map[example]bool{}, map[bool]int{}, 0
	for row := range rows {
		text, err := textOf(row)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", row.Place, err)
		}
		this := example{strings.TrimSpace(text), row.Label == dataset.Violation}
		if this.text == "" || seen[this] {
			e.skipped++
			continue
		}
		size += len(text)
		if len(e.texts) == maxRows || size > maxBytes {
			return nil, fmt.Errorf("there are more than %d rows or %d MiB of text; train on a sample", maxRows, maxBytes>>20)
		}
		seen[this] = true
		counts[this.violation]++
		e.texts, e.violations = append(e.texts, text), append(e.violations, this.violation)
	}
	if min(counts[true], counts[false]) < minRows {
		return nil, fmt.Errorf("training needs at least %d different violations and %[1]d other rows, and there are %d and %d",
			minRows, counts[true], counts[false])
	}
	return e, nil
}

// Len returns the number of texts.
func (e *Examples) Len() int { return len(e.texts) }

// textOf returns what a guard would read of a row.
func textOf(row dataset.Row) (text string, err error) {
	if row.Err != nil {
		return "", row.Err
	}
	if row.Label == dataset.Unlabelled {
		return "", errors.New(`the row has no label; add "violation", or use --label-field`)
	}
	checks := 0
	for request, err := range row.Requests {
		checks++
		if err != nil {
			return "", err
		}
		if checks > 1 {
			return "", errors.New(`the row is several checks, and its label does not say which; give it a "stage"`)
		}
		text = strings.Clone(request.Text(view.Conversation).String)
	}
	if len(text) > model.MaxLocalText {
		return "", fmt.Errorf("the text exceeds %d MiB", model.MaxLocalText>>20)
	}
	return text, nil
}
