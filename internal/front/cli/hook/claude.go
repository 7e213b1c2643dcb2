package hook

import "encoding/json"

// ClaudeCode is Anthropic's Claude Code.
var ClaudeCode = &Agent{
	Name: "claude-code",
	events: map[string]moment{
		"UserPromptSubmit":   prompting,
		"PreToolUse":         beforeTool,
		"PostToolUse":        afterTool,
		"PostToolUseFailure": afterFailure,
		"PostToolBatch":      beforeModel,
		"PreCompact":         compacting,
		"Stop":               ending,
		"SubagentStop":       ending,
	},
	canAsk:      true,
	readThreads: claudeSession,
	word:        claudeReply,

	projectVariable: "CLAUDE_PROJECT_DIR",
	settingsFile:    ".claude/settings.json",
	command:         `guardrail hook claude-code -c "$CLAUDE_PROJECT_DIR/guardrail.toml" || exit 2`,
	Reminder:        "Start a new Claude Code session to use the hooks.",
}

func claudeReply(e *event, o outcome) *Reply {
	reply := &Reply{Decision: "block", Reason: o.reason}
	switch e.moment {
	case prompting:
		// Otherwise the prompt is shown again, with the secret that it was blocked for.
		reply.Specific = &specific{Event: e.name, SuppressPrompt: true}
	case beforeTool:
		return permission(e, o)
	case afterTool:
		if o.action == replace {
			return &Reply{Specific: &specific{Event: e.name, UpdatedOutput: json.RawMessage(o.masked.Result.JSON())}}
		}
		// The tool has run, and a block alone would still let the model read its result.
		reply.Specific = &specific{Event: e.name, UpdatedOutput: withheld(e)}
	case unknown:
		// It may have been a result, which only the end of the turn keeps from the model.
		return &Reply{Continue: new(false), StopReason: o.reason}
	default:
	}
	return reply
}

// permission answers a PreToolUse event.
func permission(e *event, o outcome) *Reply {
	out := &specific{Event: e.name, Permission: "deny", Reason: o.reason}
	if o.action == ask {
		out.Permission = "ask"
		if o.masked != nil {
			out.UpdatedInput = json.RawMessage(o.masked.Arguments.JSON())
		}
	}
	return &Reply{Specific: out}
}
