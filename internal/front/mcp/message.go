package mcp

import (
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/jsondoc"
)

const maxMessage = abi.MaxRequestBytes

var errTooLarge = fmt.Errorf("a message is larger than %d MiB", maxMessage>>20)

// The first two are JSON-RPC's. Ours lie outside the range that it reserves.
const (
	codeUnreadable = -32700
	codeInvalid    = -32600
	codeRefused    = 4030
	codeFailed     = 5020
)

const (
	methodInitialize = "initialize"
	methodDiscover   = "server/discover"
	methodCall       = "tools/call"
	methodList       = "tools/list"
	methodListen     = "subscriptions/listen"
	methodCancelled  = "notifications/cancelled"
	methodElicit     = "elicitation/create"

	metaVersion      = "io.modelcontextprotocol/protocolVersion"
	metaCapabilities = "io.modelcontextprotocol/clientCapabilities"
)

// A message is a request, a notification or a response.
type message struct {
	jsondoc.Value
	method     string
	id, params jsondoc.Value
}

var envelope = []string{"jsonrpc", "id", "method", "params", "result", "error"}

// readMessage refuses what two peers could read in two ways.
func readMessage(raw []byte) (message, error) {
	v, err := jsondoc.Parse(raw)
	if err != nil {
		return message{}, err
	}
	m := messageOf(v)
	parts := 0
	for _, name := range []string{"method", "result", "error"} {
		if v.Member(name).IsSet() {
			parts++
		}
	}
	hasOddCase := v.CheckCase("", envelope...) != nil ||
		m.params.CheckCase("", "name", "arguments") != nil ||
		v.Member("result").CheckCase("", "content", "structuredContent", "tools", "instructions") != nil
	switch {
	case v.Kind() == abi.Array:
		return m, errors.New("batches are not supported; send one message at a time")
	case hasOddCase:
		return m, errors.New("a key differs from one of the protocol's only in its letter case")
	case parts != 1, v.Member("method").IsSet() && m.method == "":
		return m, errors.New(`a JSON-RPC message needs exactly one of "method", "result" and "error"`)
	case m.id.IsSet() && m.id.Kind() != abi.String && m.id.Kind() != abi.Number:
		return m, errors.New(`"id" must be a string or a number`)
	}
	for _, name := range []string{"params", "result", "error"} {
		if part := v.Member(name); part.IsSet() && part.Kind() != abi.Object {
			return m, fmt.Errorf("%q must be an object", name)
		}
	}
	return m, nil
}

func messageOf(v jsondoc.Value) message {
	return message{Value: v, method: v.Member("method").Str(), id: v.Member("id"), params: v.Member("params")}
}

func (m message) isRequest() bool  { return m.method != "" && m.id.IsSet() }
func (m message) isResponse() bool { return m.method == "" }

// version is empty under the revisions that agree on one at the start.
func (m message) version() string { return m.params.Member("_meta").Member(metaVersion).Str() }

// with returns the message with a member replaced.
func (m message) with(name string, value jsondoc.Value) message {
	if value == m.Member(name) {
		return m
	}
	return messageOf(set(m.Value, name, value.JSON()))
}

// set returns an object with a member set, or without it if the value is nil.
func set(object jsondoc.Value, name string, value []byte) jsondoc.Value {
	return jsondoc.Assembled(object.With(name, value))
}

// keyOf tells the id 1 from the id "1".
func keyOf(id jsondoc.Value) string {
	if id.Kind() == abi.String {
		return `"` + id.Str()
	}
	return string(id.JSON())
}

// digestOf ignores the order of keys and white space.
func digestOf(v jsondoc.Value) string {
	return fmt.Sprintf("%x", sha256.Sum256(jsondoc.Encode(jsondoc.Decode(v.JSON()))))
}

func rpc(id []byte) jsondoc.Object { return jsondoc.Object{}.Text("jsonrpc", "2.0").Add("id", id) }

// request returns a notification if the id is nil.
func request(id []byte, method string, params []byte) message {
	return messageOf(jsondoc.Assembled(rpc(id).Text("method", method).Add("params", params).JSON()))
}

func cancellation(id jsondoc.Value) message {
	return request(nil, methodCancelled, jsondoc.Object{}.Add("requestId", id.JSON()).JSON())
}

func errorResponse(id jsondoc.Value, code int64, text string) []byte {
	raw := jsondoc.Null
	if id.Kind() == abi.String || id.Kind() == abi.Number {
		raw = id.JSON()
	}
	return rpc(raw).Add("error", jsondoc.Object{}.Int("code", code).Text("message", text).JSON()).JSON()
}

func textBlock(text string) []byte {
	return jsondoc.Object{}.Text("type", "text").Text("text", text).JSON()
}

// toolError answers a call with a failure that the model gets to read.
func toolError(to message, text string) []byte {
	result := jsondoc.Object{}.Add("content", jsondoc.Array(textBlock(text))).Add("isError", []byte("true"))
	if to.version() != "" {
		result = result.Text("resultType", "complete")
	}
	return rpc(to.id.JSON()).Add("result", result.JSON()).JSON()
}

// oneLine returns JSON with a line feed at its end, and no other line end. In valid JSON those are only white space.
func oneLine(raw []byte) []byte {
	line := append(make([]byte, 0, len(raw)+1), raw...)
	for i, c := range line {
		if c == '\n' || c == '\r' {
			line[i] = ' '
		}
	}
	return append(line, '\n')
}
