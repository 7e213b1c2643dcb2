package policy

import (
	"maps"
	"slices"
	"time"
)

// Model is a [models.NAME] table.
type Model struct {
	Kind, URL, Model, APIKeyEnv string
	Timeout                     time.Duration
}

func (l *loader) readModels(root *table) {
	all := &table{values: root.table("models")}
	l.Models = map[string]Model{}
	for _, name := range slices.Sorted(maps.Keys(all.values)) {
		t := &table{values: all.table(name)}
		t.err = all.err
		l.Models[name] = Model{
			Kind:      t.string("kind"),
			URL:       t.string("url"),
			Model:     t.string("model"),
			APIKeyEnv: t.string("api_key_env"),
			Timeout:   t.duration("timeout"),
		}
		if err := t.done("key"); err != nil {
			root.fail("[models.%s]: %w", name, err)
		}
	}
}
