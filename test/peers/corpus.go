package main

import (
	"fmt"
	"os"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

type corpus struct {
	texts  []string
	labels []dataset.Label
	// empty counts the rows left out for an empty text, which @openai/guardrails refuses.
	empty int
}

func readCorpus(name string) (c corpus, err error) {
	file, err := os.Open(name)
	if err != nil {
		return c, err
	}
	defer file.Close()
	for row := range dataset.Read(name, file, dataset.Options{Stage: "input", Unlabelled: true}) {
		if row.Err != nil {
			return c, fmt.Errorf("%s: %w", row.Place, row.Err)
		}
		var contents []jsondoc.Value
		for request, err := range row.Requests {
			if err != nil || request.History == nil {
				break
			}
			for _, e := range request.History.Entries {
				contents = append(contents, e.Text...)
			}
		}
		switch {
		case len(contents) != 1 || contents[0].Kind() != abi.String:
			return c, fmt.Errorf(`%s: the peers take plain input; give the row a "text" and no other stage`, row.Place)
		case contents[0].Str() == "":
			c.empty++
		default:
			c.texts, c.labels = append(c.texts, contents[0].Str()), append(c.labels, row.Label)
		}
	}
	if len(c.texts) == 0 {
		return c, fmt.Errorf("%s: there is no text to check", name)
	}
	return c, nil
}

func kibibytes(texts []string) float64 {
	total := 0
	for _, text := range texts {
		total += len(text)
	}
	return float64(total) / 1024
}
