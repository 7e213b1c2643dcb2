package hook

import (
	"encoding/json"
	"regexp"
	"slices"

	"github.com/tidwall/gjson"
)

const (
	notice       = "[withheld by guardrail]"
	quotedNotice = `"` + notice + `"`
	commandShape = `{"stdout":` + quotedNotice + `,"stderr":"","interrupted":false}`
	mcpShape     = `[{"type":"text","text":` + quotedNotice + `}]`
)

// shapes has the least that fits the result schemas of Claude Code's tools which bring text from outside.
var shapes = map[string]string{
	"Bash":                commandShape,
	"PowerShell":          commandShape,
	"Read":                `{"type":"text","file":{"filePath":"","content":` + quotedNotice + `,"numLines":1,"startLine":1,"totalLines":1}}`,
	"Grep":                `{"mode":"content","numFiles":0,"filenames":[],"content":` + quotedNotice + `}`,
	"Glob":                `{"durationMs":0,"numFiles":1,"filenames":[` + quotedNotice + `],"truncated":false}`,
	"WebFetch":            `{"bytes":0,"code":0,"codeText":"","result":` + quotedNotice + `,"durationMs":0,"url":""}`,
	"WebSearch":           `{"query":"","results":[` + quotedNotice + `],"durationSeconds":0}`,
	"ReadMcpResourceTool": `{"contents":[{"uri":"","text":` + quotedNotice + `}]}`,
}

// ownTool matches the names of Claude Code's own tools, whose results have schemas.
var ownTool = regexp.MustCompile(`^[A-Z][A-Za-z]*$`)

// knownShape returns a replacement that Claude Code is sure to accept for the tool's result, if there is one.
func knownShape(tool string) string {
	if !ownTool.MatchString(tool) {
		return mcpShape
	}
	return shapes[tool]
}

// withheld returns a result that holds nothing of the event's.
func withheld(e *event) any {
	if shape := knownShape(e.toolName); shape != "" {
		return json.RawMessage(shape)
	}
	result := gjson.GetBytes(e.raw, "tool_response")
	if !result.IsObject() {
		return json.RawMessage(mcpShape)
	}
	return emptied(result, maxSchemaDepth)
}

const maxSchemaDepth = 4

var (
	// schemaKey matches what a schema may call a member. Any other key is data.
	schemaKey = regexp.MustCompile(`^[a-z][A-Za-z_]{0,31}(_[15][hm]_input_tokens)?$`)
	// tags are the values of the schemas' enumerations, without which a result would not fit.
	tags = []string{"text", "create", "update", "completed", "async_launched", "remote_launched", "modified", "added", "code", "markdown"}
)

// emptied keeps only what a schema may demand.
func emptied(v gjson.Result, depth int) any {
	switch {
	case v.IsObject():
		members := map[string]any{}
		for key, member := range v.ForEach {
			if depth > 0 && schemaKey.MatchString(key.Str) {
				members[key.Str] = emptied(member, depth-1)
			}
		}
		return members
	case v.IsArray():
		return []any{}
	case v.IsBool():
		return false
	case v.Type == gjson.Number:
		return 0
	case v.Type == gjson.Null:
		return nil
	case v.Str == "" || slices.Contains(tags, v.Str):
		return v.Str
	}
	return notice
}
