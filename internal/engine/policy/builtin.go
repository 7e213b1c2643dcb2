package policy

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/guards"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/suggest"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// checkBuiltin holds a built-in's entry against its manifest, and grants what that and the config name.
func (l *loader) checkBuiltin(g *Guard, config map[string]any) error {
	if stages := g.Builtin.Stages; stages != nil && !slices.Contains(stages, g.Stage) {
		return fmt.Errorf("works only at the %s stage", suggest.List(stages))
	}
	g.Grant = append(g.Grant, g.Builtin.Grant...)
	return l.checkConfig(g, config, g.Builtin.Keys)
}

func (l *loader) checkConfig(g *Guard, config map[string]any, keys []guards.Key) error {
	t := table.New(config)
	for _, key := range keys {
		if key.Required && !t.Has(key.Name) {
			t.Fail("config needs %q: %s", key.Name, key.Doc)
		}
		if t.Know(key.Name); t.Has(key.Name) {
			l.checkValue(g, t, key)
		}
	}
	return t.Done("config key")
}

func (l *loader) checkValue(g *Guard, t *table.Table, key guards.Key) {
	var number float64
	switch key.Type {
	case "string":
		t.Values[key.Name] = spelt(t, key, t.String(key.Name))
	case "strings":
		texts := t.Strings(key.Name)
		for i, text := range texts {
			texts[i] = spelt(t, key, text)
		}
		t.Values[key.Name] = texts
	case "lines":
		l.inlineLines(g, t, key)
	case "integer":
		number = float64(t.Integer(key.Name))
	case "number":
		number = t.Number(key.Name)
	case "boolean":
		t.Bool(key.Name)
	case "duration":
		t.Duration(key.Name)
	case "model":
		name := t.String(key.Name)
		l.assumeGranted(GrantModel + name)
		t.Among("model", name, slices.Sorted(maps.Keys(l.Models)))
		g.Grant = append(g.Grant, GrantModel+name)
	case "json":
		l.inlineJSON(g, t, key.Name)
	case "table":
		if inner := t.Table(key.Name); key.Keys != nil {
			if err := l.checkConfig(g, inner, key.Keys); err != nil {
				t.Fail("%s: %w", key.Name, err)
			}
		}
	case "tables":
		for i, inner := range table.List[map[string]any](t, key.Name, "a list of tables, such as [{ ... }]") {
			if err := l.checkConfig(g, inner, key.Keys); err != nil {
				t.Fail("%s[%d]: %w", key.Name, i+1, err)
			}
		}
	default:
		t.Fail("the manifest gives %q the unknown type %q", key.Name, key.Type)
	}
	if key.Min != nil && number < *key.Min {
		t.Fail("%q must be at least %v", key.Name, *key.Min)
	}
	if key.Max != nil && number > *key.Max {
		t.Fail("%q must be at most %v", key.Name, *key.Max)
	}
}

// spelt gives a guard one of a key's listed values as its manifest spells it.
func spelt(t *table.Table, key guards.Key, text string) string {
	if key.Values == nil {
		return text
	}
	return t.Spelt(key.Name+" value", text, key.Values)
}

// inlineJSON replaces the name of a JSON file with its content, since a guard cannot read files.
func (l *loader) inlineJSON(g *Guard, t *table.Table, key string) {
	name, ok := t.Values[key].(string)
	if !ok {
		table.Get[map[string]any](t, key, "a table, JSON text or the path of a JSON file")
		return
	}
	text, err := []byte(name), error(nil)
	if strings.HasPrefix(strings.TrimSpace(name), "{") {
		name = "its JSON"
	} else if text, err = l.readText(l.resolve(g.File, name)); err != nil {
		t.Fail("%q: %w", key, err)
		return
	}
	if _, err := jsondoc.Parse(text); err != nil {
		t.Fail("%q: %s: %w", key, name, err)
	}
	t.Values[key] = json.RawMessage(text)
}

// inlineLines replaces the name of a text file with the entries that it lists.
func (l *loader) inlineLines(g *Guard, t *table.Table, key guards.Key) {
	name, isFile := t.Values[key.Name].(string)
	if !isFile {
		table.List[string](t, key.Name, `a list of strings, such as ["a", "b"], or the path of a text file`)
		return
	}
	entries, err := l.readEntries(l.resolve(g.File, name))
	if err != nil {
		t.Fail(`%q must be a list of strings or the path of a UTF-8 file: %w`, key.Name, err)
		return
	}
	// A failed export leaves an empty file, and a reload would then switch the guard off unnoticed.
	if key.Required && len(entries) == 0 {
		t.Fail("%q: %s lists nothing; if that is meant, write %s = []", key.Name, name, key.Name)
	}
	t.Values[key.Name] = entries
}
