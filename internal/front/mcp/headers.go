package mcp

import (
	"encoding/base64"
	"maps"
	"net/http"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const (
	headerSession = "Mcp-Session-Id"
	headerVersion = "Mcp-Protocol-Version"
	// firstWithoutSessions is the revision from which headers copy parts of the body.
	firstWithoutSessions = "2026-07-28"
)

// describe sets the headers that copy a message. They are made from the checked body and never taken from the client,
// so they have the same masks.
func describe(header http.Header, m message) {
	if m.version() != "" {
		header.Set(headerVersion, m.version())
	}
	if m.isResponse() || header.Get(headerVersion) < firstWithoutSessions {
		return
	}
	header.Set("Mcp-Method", m.method)
	switch {
	case m.method == methodCall, m.method == "prompts/get":
		setCopy(header, "Mcp-Name", m.params.Member("name"))
	case m.method == "resources/read":
		setCopy(header, "Mcp-Name", m.params.Member("uri"))
	case strings.HasPrefix(m.method, "tasks/"):
		setCopy(header, "Mcp-Name", m.params.Member("taskId"))
	}
}

// withArguments adds the arguments that a tool's definition wants in headers.
func withArguments(header http.Header, definition jsondoc.Value, call message) http.Header {
	if call.version() == "" {
		return header
	}
	all := http.Header{}
	maps.Copy(all, header)
	copyArguments(all, definition.Member("inputSchema"), call.params.Member("arguments"))
	return all
}

func copyArguments(header http.Header, schema, value jsondoc.Value) {
	if name := schema.Member("x-mcp-header").Str(); httpguts.ValidHeaderFieldName(name) {
		setCopy(header, "Mcp-Param-"+name, value)
	}
	for key, property := range schema.Member("properties").Members() {
		copyArguments(header, property, value.Member(key.Str()))
	}
}

func setCopy(header http.Header, name string, v jsondoc.Value) {
	if !v.IsSet() || v.Kind() >= abi.Array {
		return
	}
	text := string(v.Bytes())
	if v.Kind() == abi.Number {
		n, _ := strconv.ParseFloat(text, 64)
		text = strconv.FormatFloat(n, 'f', -1, 64)
	}
	const open, shut = "=?base64?", "?="
	isPlain := text == strings.TrimSpace(text) && !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' })
	if !isPlain || strings.HasPrefix(text, open) && strings.HasSuffix(text, shut) {
		text = open + base64.StdEncoding.EncodeToString([]byte(text)) + shut
	}
	header.Set(name, text)
}
