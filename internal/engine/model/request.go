package model

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Request is what a guard asks. docs/models.md describes the fields.
type Request struct {
	Text       *string    `json:"text"`
	Scope      string     `json:"scope"`
	Categories []string   `json:"categories"`
	Rule       string     `json:"rule"`
	Prompt     string     `json:"prompt"`
	Sources    string     `json:"sources"`
	Topics     [][]string `json:"topics"`
	Types      []string   `json:"types"`
}

// Subject is the part of a check that a model reads.
type Subject struct {
	Text string
	// Answer is set if the text is the assistant's, not a user's or a tool's.
	Answer bool
	// Prompt is what the user asked for, and Tool the tool that the text goes to or comes from.
	Prompt, Tool string
	Sources      string
	Memory       Memory
}

// Finding is a model's verdict on a range of the text.
type Finding struct {
	Flagged  bool     `json:"flagged"`
	Score    *float64 `json:"score,omitempty"`
	Category string   `json:"category,omitempty"`
	Code     string   `json:"code,omitempty"`
	Start    int      `json:"start"`
	End      int      `json:"end"`
}

// Reply is what a guard reads at /reply.
type Reply struct {
	Finding
	Pieces   []Piece  `json:"pieces,omitempty"`
	Entities []Entity `json:"entities,omitempty"`
	MS       float64  `json:"ms"`
}

const (
	maxRequestBytes = 2 * maxTextBytes
	maxExamples     = 4096
)

// ParseRequest reads a guard's request.
func ParseRequest(data []byte) (req Request, err error) {
	if len(data) > maxRequestBytes {
		return req, fmt.Errorf("the request exceeds %d MiB", maxRequestBytes>>20)
	}
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	if d.Decode(&req) != nil || len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		return req, errors.New("the request must be a JSON object of text, scope, categories, rule, prompt, sources, topics or types; see docs/models.md")
	}
	return req, nil
}

// check holds a request against the model's kind, and returns the categories that it selects.
func (c *Client) check(req Request) ([]category, error) {
	kind := c.config.Kind
	switch {
	case req.Topics != nil && kind != Embedding:
		return nil, fmt.Errorf(`is of kind %q, but matching topics needs kind = "embedding"`, kind)
	case req.Rule != "" && kind != Chat:
		return nil, fmt.Errorf(`is of kind %q, but judging by a rule needs kind = "chat"`, kind)
	case kind == Embedding && len(req.Topics) == 0:
		return nil, errors.New(`is of kind "embedding", which only matches topics`)
	case kind == Entities && req.Types == nil:
		return nil, errors.New(`is of kind "entities", which only finds names`)
	case kind == Chat && strings.TrimSpace(req.Rule) == "":
		return nil, errors.New(`is of kind "chat", which needs a "rule" to judge by`)
	case kind == Chat && c.room-judgeOverhead(req.Rule) < 4*minWindow:
		return nil, errors.New(`the rule leaves no room for the text; shorten it or raise "context_tokens"`)
	case req.Scope != "" && req.Scope != "last":
		return nil, errors.New(`"scope" can only be "last"`)
	case req.Sources != "" && req.Sources != AutoSources && req.Sources[0] != '/':
		return nil, errors.New(`"sources" must be a JSON Pointer, such as "/context/deps/documents"`)
	}
	if err := cmp.Or(c.checkTopics(req.Topics), c.checkTypes(req.Types)); err != nil {
		return nil, err
	}
	categories, err := selectCategories(kind, req.Categories)
	if err == nil && req.Sources != "" && kind != Chat && !slices.ContainsFunc(categories, category.grounded) {
		err = errors.New(`"sources" applies only to a rule or the category "groundedness"`)
	}
	return categories, cmp.Or(err, checkKnown(c.config.Model, categories))
}

func (c *Client) checkTopics(topics [][]string) error {
	total := 0
	for _, examples := range topics {
		if total += len(examples); total > maxExamples {
			return fmt.Errorf("the topics have more than %d examples", maxExamples)
		}
		if len(examples) == 0 || slices.ContainsFunc(examples, blank) {
			return errors.New("a topic needs examples, and none may be blank")
		}
	}
	return nil
}

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// AutoSources asks for the application's sources, or else the transcript's tool results.
const AutoSources = "auto"

// SourcesFor returns where the request's sources are, or "" if it needs none.
func (c *Client) SourcesFor(req Request) string {
	categories, _ := selectCategories(c.config.Kind, req.Categories)
	if req.Sources == "" && slices.ContainsFunc(categories, category.grounded) {
		return AutoSources
	}
	return req.Sources
}

// ReadsPrompt reports whether the model judges an answer beside the prompt that led to it.
func (c *Client) ReadsPrompt() bool { return kinds[c.config.Kind].endpoint == "/chat/completions" }
