package hook

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

// A receipt is an empty file which says that a call's result needs no second check before the model reads it.
// One that cannot be written only costs that check.

// receiptLife is longer than a turn's tools run. The receipts of a turn that was interrupted are never taken.
const receiptLife = 24 * time.Hour

func (h *Hook) receiptDir() string {
	if h.CacheDir == "" || h.Agent != ClaudeCode {
		return ""
	}
	return filepath.Join(h.CacheDir, "receipts")
}

func (h *Hook) receipt(e *event, toolID string) string {
	if h.receiptDir() == "" || e.sessionID == "" || toolID == "" {
		return ""
	}
	return filepath.Join(h.receiptDir(), fmt.Sprintf("%x", sha256.Sum256([]byte(e.sessionID+"\x00"+toolID))))
}

func (h *Hook) leaveReceipt(e *event, o outcome) {
	var settled bool
	switch e.moment {
	case prompting:
		h.dropOldReceipts()
	case beforeTool:
		// The result will be our own reason.
		settled = o.action == refuse
	case afterTool:
		settled = o.action == pass || surelyFits(e, o)
	case afterFailure:
		settled = o.action == pass
	default:
	}
	path := h.receipt(e, e.toolID)
	if settled && path != "" && os.MkdirAll(h.receiptDir(), 0o700) == nil {
		_ = os.WriteFile(path, nil, 0o600)
	}
}

func (h *Hook) takeReceipt(e *event, toolID string) bool {
	path := h.receipt(e, toolID)
	return path != "" && os.Remove(path) == nil
}

func (h *Hook) dropOldReceipts() {
	entries, _ := os.ReadDir(h.receiptDir())
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > receiptLife {
			_ = os.Remove(filepath.Join(h.receiptDir(), entry.Name()))
		}
	}
}

// surelyFits reports whether Claude Code will take a result's replacement. It ignores one that does not fit the tool's schema.
func surelyFits(e *event, o outcome) bool {
	if o.action == replace {
		return slices.Equal(outline(e.tools[0].Result), outline(o.masked.Result))
	}
	return knownShape(e.toolName) != ""
}

// outline lists what a schema may demand of a result: the kinds of its values, and its keys and tags.
func outline(result jsondoc.Value) (parts []string) {
	walk(result, func(v jsondoc.Value) {
		parts = append(parts, fmt.Sprint(v.Kind()))
		for key, member := range v.Members() {
			parts = append(parts, key.Str())
			if slices.Contains(tagKeys, key.Str()) {
				parts = append(parts, member.Str())
			}
		}
	})
	return parts
}

var tagKeys = []string{"type", "mode", "status", "kind", "action", "cell_type", "mediaType"}
