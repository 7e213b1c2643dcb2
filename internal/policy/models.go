package policy

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/model"
)

// Model is a [models.NAME] table.
type Model = model.Config

func (l *loader) readModels(root *table) {
	all := &table{values: root.table("models")}
	l.Models = map[string]Model{}
	for _, name := range slices.Sorted(maps.Keys(all.values)) {
		values, ok := all.values[name].(map[string]any)
		if !ok {
			root.fail("[models]: %q must be a table; give each model a name, as in [models.NAME]", name)
			continue
		}
		var err error
		if l.Models[name], err = readModel(&table{values: values}); err != nil {
			root.fail("[models.%s]: %w", name, err)
		}
	}
}

func readModel(t *table) (Model, error) {
	m := Model{
		Kind:          strings.ToLower(t.string("kind")),
		URL:           strings.TrimSpace(t.secret("url")),
		Model:         t.string("model"),
		Label:         t.string("label"),
		ContextTokens: int(t.integer("context_tokens")),
		Timeout:       t.duration("timeout"),
		Options:       t.table("options"),
	}
	if variable := t.string("api_key_env"); t.has("api_key_env") {
		// A key pasted here by mistake must not reach a log, so only what looks like a variable's name is shown.
		if m.APIKey = strings.TrimSpace(os.Getenv(variable)); m.APIKey == "" && variable == strings.ToUpper(variable) {
			t.fail(`"api_key_env" names the environment variable %s, which is not set`, variable)
		} else if m.APIKey == "" {
			t.fail(`"api_key_env" must be the name of an environment variable that is set, not the key itself`)
		}
	}
	if err := t.done("key"); err != nil {
		return m, err
	}
	return m, m.Check()
}
