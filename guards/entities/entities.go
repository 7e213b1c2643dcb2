// Package entities marks the names that a model finds: of people, places, organisations, or whatever else it knows.
package entities

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/guards/internal/jsonview"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

type finder struct {
	model, request string
	allowed        map[string]bool
}

// Setup reads the keys model, types and allow.
func Setup(config guard.Value) (guard.Func, error) {
	f := finder{
		model:   config.Get("model").String(),
		request: `{"types":` + cmp.Or(config.Get("types").String(), `["*"]`) + "}",
		allowed: map[string]bool{},
	}
	for _, name := range config.Get("allow").Strings() {
		f.allowed[plain(name)] = true
	}
	guard.Model(f.model, f.request)
	guard.PerEntry()
	return f.check, nil
}

func plain(name string) string {
	return strings.ToLower(strings.Join(strings.Fields(guard.Fold(name)), " "))
}

func (f finder) check(req guard.Request) guard.Verdict {
	found := guard.Model(f.model, f.request).Get("entities")
	if found.Len() <= 0 {
		return guard.Pass
	}
	var text string
	if len(f.allowed) > 0 {
		text = req.Text()
	}
	verdict := guard.Pass
	for entity := range jsonview.Of(found).Items() {
		span, entityType := read(entity)
		if len(f.allowed) > 0 && f.allowed[plain(text[span.Start:span.End])] {
			continue
		}
		req.Mark(span, strings.ToUpper(entityType))
		if !verdict.Blocks {
			verdict = guard.Block(entityType + " in " + req.Place(span))
		}
	}
	return verdict
}

func read(entity jsonview.Value) (span guard.Match, entityType string) {
	for key, value := range entity.Members() {
		switch key {
		case "start":
			span.Start, _ = strconv.Atoi(value.Text())
		case "end":
			span.End, _ = strconv.Atoi(value.Text())
		case "type":
			entityType = value.Text()
		}
	}
	return span, entityType
}
