package policy

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/table"
)

// Model is a [models.NAME] table.
type Model = model.Config

// LoadSources reads only where a policy's models that run in process come from.
// So it needs none of the keys, guards or Go functions that the policy runs with.
func LoadSources(name string) (map[string]model.Source, error) {
	l := &loader{digest: sha256.New()}
	root, err := l.parse(name)
	if err != nil {
		return nil, err
	}
	sources := map[string]model.Source{}
	all := table.New(root.Table("models"))
	for key := range all.Values {
		t := table.New(all.Table(key))
		t.Know(slices.Collect(maps.Keys(t.Values))...)
		if source := l.readSource(t); source.InProcess() {
			sources[key] = source
		}
		if err := t.Done("key"); err != nil {
			return nil, fmt.Errorf("%s: [models.%s]: %w", name, key, err)
		}
	}
	return sources, nil
}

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
		if l.Models[name], err = l.readModel(table.New(values)); err != nil {
			root.Fail("[models.%s]: %w", name, err)
		}
	}
}

func (l *loader) readModel(t *table.Table) (Model, error) {
	m := Model{
		Kind:          strings.ToLower(t.String("kind")),
		URL:           strings.TrimSpace(t.Secret("url")),
		Model:         t.String("model"),
		Label:         t.String("label"),
		ContextTokens: int(t.Integer("context_tokens")),
		Timeout:       t.Duration("timeout"),
		Options:       t.Table("options"),
		Source:        l.readSource(t),
		BF16:          t.Choice("precision", "fp32", "bf16") == "bf16",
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

func (l *loader) readSource(t *table.Table) model.Source {
	s := model.Source{Hub: strings.TrimSpace(t.String("hub")), Revision: t.String("revision"), Path: t.String("path"), Files: l.files}
	if s.Path == "" {
		return s
	}
	// Only the main file declares models.
	s.Path = l.resolve(l.Files[0], s.Path)
	// A trained classifier counts among the policy's files, so training again changes the digest and is seen by a watch.
	trained := l.resolve(s.Path+"/", model.TrainedFile)
	if _, err := l.read(trained, maxTextBytes); err != nil && !errors.Is(err, fs.ErrNotExist) {
		t.Fail(`"path": %w`, err)
	}
	return s
}
