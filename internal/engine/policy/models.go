package policy

import (
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// Model is a [models.NAME] table.
type Model = model.Config

func (l *loader) readModels(root *table.Table) {
	all := table.New(root.Table("models"))
	l.Models = map[string]Model{}
	for _, name := range slices.Sorted(maps.Keys(all.Values)) {
		values, ok := all.Values[name].(map[string]any)
		if !ok {
			root.Fail("[models]: %q must be a table; give each model a name, as in [models.NAME]", name)
			continue
		}
		var err error
		if l.Models[name], err = readModel(table.New(values)); err != nil {
			root.Fail("[models.%s]: %w", name, err)
		}
	}
}

func readModel(t *table.Table) (Model, error) {
	m := Model{
		Kind:          strings.ToLower(t.String("kind")),
		URL:           strings.TrimSpace(t.Secret("url")),
		Model:         t.String("model"),
		Label:         t.String("label"),
		ContextTokens: int(t.Integer("context_tokens")),
		Timeout:       t.Duration("timeout"),
		Options:       t.Table("options"),
	}
	if variable := t.String("api_key_env"); t.Has("api_key_env") {
		// A key pasted here by mistake must not reach a log, so only what looks like a variable's name is shown.
		if m.APIKey = strings.TrimSpace(os.Getenv(variable)); m.APIKey == "" && variable == strings.ToUpper(variable) {
			t.Fail(`"api_key_env" names the environment variable %s, which is not set`, variable)
		} else if m.APIKey == "" {
			t.Fail(`"api_key_env" must be the name of an environment variable that is set, not the key itself`)
		}
	}
	if err := t.Done("key"); err != nil {
		return m, err
	}
	return m, m.Check()
}
