package policy

import (
	"cmp"
	"strings"
	"time"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/internal/engine/mask"
	"github.com/guardrail/guardrail/internal/engine/table"
	"github.com/guardrail/guardrail/internal/engine/transcript"
)

// minMaskKey is the length below which a key could be guessed from one known value and its mask.
const minMaskKey = 16

// Masks is the [masks] table.
type Masks struct {
	// Key is a function so that printing the settings cannot show it. It returns "" if the store keeps the key.
	Key func() string
	// Unset names the key's environment variable if that is empty. A trial run can do without.
	Unset error
	// HistoryTTL is how long the next turn may take where the provider holds the history.
	HistoryTTL time.Duration
}

func (l *loader) readMasks(root *table.Table) {
	t := table.New(root.Table("masks"))
	key := ""
	l.Masks = Masks{
		Key:        func() string { return key },
		Unset:      t.Unset("key"),
		HistoryTTL: cmp.Or(t.Duration("history_ttl"), 24*time.Hour),
	}
	if l.Masks.Unset == nil {
		key = strings.TrimSpace(t.Secret("key"))
		if given := t.Has("key") || t.Has("key_env"); given && len(key) < minMaskKey {
			t.Fail("the key needs at least %d characters; make one with: openssl rand -hex 32", minMaskKey)
		}
	}
	if err := t.Done("key"); err != nil {
		root.Fail("[masks]: %w", err)
	}
}

var authors = []string{string(transcript.User), string(transcript.System), string(transcript.Tool), string(transcript.Assistant)}

// readMasking reads the keys mask, restore and known.
func (g *Guard) readMasking(t *table.Table) {
	if _, isFlag := t.Values["restore"].(bool); isFlag || !t.Has("restore") {
		g.Mask.Restore = t.Bool("restore")
	} else {
		g.Mask.Restore, g.Mask.Tools = true, table.List[string](t, "restore", "true, false or a list of tools")
	}
	if _, err := glob.Names("restore", g.Mask.Tools); err != nil {
		t.Fail("%w", err)
	}
	switch g.Mask.Template = t.String("mask"); {
	case t.Has("mask"):
	case g.Mask.Restore:
		g.Mask.Template = mask.Restorable
	default:
		g.Mask.Template = mask.Plain
	}
	for _, author := range t.Strings("known") {
		g.Known = append(g.Known, transcript.Author(t.Spelt("author", author, authors)))
	}
	g.checkMasking(t)
}

func (g *Guard) checkMasking(t *table.Table) {
	toModel := g.Stage != abi.Output && g.Stage != abi.ToolCall
	switch {
	case t.Has("mask") && g.Action != Redact:
		t.Fail(`"mask" needs action = "redact"`)
	case g.Mask.Restore && g.Action != Redact:
		t.Fail(`"restore" needs action = "redact"`)
	case g.Mask.Restore && !toModel:
		t.Fail(`"restore" belongs on the entry that masks what goes to the model, at the input or tool_result stage`)
	case g.Mask.Restore && !g.Mask.HasID():
		t.Fail(`"restore" needs a "mask" with {id} in it, such as %q`, mask.Restorable)
	case g.Action == Withhold && !toModel:
		t.Fail(`action = "withhold" keeps text from the model, so it applies only at the input, tool_result and trajectory stages`)
	case g.Known != nil && (g.Stage == abi.Input || g.Stage == abi.Trajectory):
		t.Fail(`"known" compares with the messages, so it applies only at the output and tool stages`)
	case g.Known != nil && g.Background:
		t.Fail(`a background guard runs after its conversation is gone, so it cannot have "known"`)
	}
}
