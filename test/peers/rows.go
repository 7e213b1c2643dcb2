package main

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// rules is what every runner is configured from, so that no two can drift apart.
var rules = struct {
	Keywords []string `json:"keywords"`
	// Entities has the peers' names for the types of pii. They have no counterpart of cn_id.
	Entities []string `json:"entities"`
	Patterns []string `json:"patterns"`
}{
	Keywords: keywords,
	Entities: []string{"EMAIL_ADDRESS", "PHONE_NUMBER", "CREDIT_CARD", "IBAN_CODE", "US_SSN", "IP_ADDRESS"},
	Patterns: []string{
		`\b[A-Za-z0-9._%+-]+@[A-Za-z0-9.-]+\.[A-Za-z]{2,}\b`,
		`\b\d{3}-\d{2}-\d{4}\b`,
		`\b(?:\d[ -]?){12,18}\d\b`,
		`(?:sk-|ghp_|AKIA)[A-Za-z0-9]{16,}`,
		`(?i)` + strings.Join(keywords, "|"),
	},
}

var keywords = []string{"confidential", "internal use only", "project nightjar", "内部资料"}

// A task is work that several rows do alike.
type task struct {
	title string
	// policy is our side of it, and is empty for the default policy.
	policy string
	// probes are texts that a row must flag before it is timed.
	probes []string
}

const (
	cleanProbe   = "The library opens at nine."
	emailProbe   = "Write to mara.lindqvist@example.com today."
	keywordProbe = "This page is for Internal Use Only today."
)

var (
	secretProbe = "Use " + "ghp" + "_" + "q7Rw2LmZ9xKd4TbV" + "8nYc3HsJ6fPa1GeU5oWi" + " today."

	baseline = &task{title: "the floor, and the default input chain"}
	builtIn  = &task{
		title:  "pii + secrets + keywords",
		policy: redacting("pii") + redacting("secrets") + redacting("keywords") + "config.words = " + array(keywords),
		probes: []string{emailProbe, secretProbe, keywordProbe},
	}
	piiAlone = &task{title: "pii alone", policy: redacting("pii"), probes: []string{emailProbe}}
	patterns = &task{
		title:  "the same five patterns",
		policy: "[[input]]\nguard = 'regex'\nconfig.deny = " + array(rules.Patterns),
		probes: []string{emailProbe, "It is 219-09-9999.", "Pay with 4111 1111 1111 1111.", secretProbe, keywordProbe},
	}
)

// redacting lists a guard so that a finding does not end the chain.
func redacting(guard string) string {
	return fmt.Sprintf("[[input]]\nguard = %q\naction = 'redact'\n", guard)
}

// array writes a TOML array, which for strings is JSON's.
func array(items []string) string {
	data, _ := json.Marshal(items)
	return string(data) + "\n"
}

type kind int

const (
	floor kind = iota
	library
	command
	npm
	pypi
)

// A row is one program doing one task.
type row struct {
	name string
	task *task
	kind kind
	// release is a peer's package and version, as its installer takes them.
	release string
	// against names the rows that this one's time is divided by. Verdicts are compared with the first.
	against []string
}

func (r row) isPeer() bool { return r.release != "" }

var rows = []row{
	{"floor", baseline, floor, "", nil},
	{"ours-default", baseline, library, "", []string{"floor"}},
	{"ours", builtIn, library, "", nil},
	{"ours-cli", builtIn, command, "", []string{"ours"}},
	{"openai", builtIn, npm, "@openai/guardrails@0.2.1", []string{"ours", "ours-cli"}},
	{"ours-pii", piiAlone, library, "", nil},
	{"presidio", piiAlone, pypi, "presidio-analyzer==2.2.366", []string{"ours-pii"}},
	{"ours-regex", patterns, library, "", nil},
	{"lovia", patterns, pypi, "lovia==0.9.119", []string{"ours-regex"}},
	{"nemo", patterns, pypi, "nemoguardrails==0.24.1", []string{"ours-regex"}},
	{"guardrails-ai", patterns, pypi, "guardrails-ai==0.11.0", []string{"ours-regex"}},
}

func without(skip []string) ([]row, error) {
	names := []string{"peers"}
	for _, r := range rows {
		names = append(names, r.name)
	}
	for _, name := range skip {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("--skip: %w", suggest.Unknown("row", name, names))
		}
	}
	return slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return slices.Contains(skip, r.name) || r.isPeer() && slices.Contains(skip, "peers")
	}), nil
}
