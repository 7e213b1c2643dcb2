package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/abi"
)

// A testCase is one item of abi/conformance.json.
type testCase struct {
	Name            string
	Config, Request json.RawMessage
	Fill            struct {
		Text  string
		Times int
	}
	Sandbox   bool
	TimeoutMS int `json:"timeout_ms"`
	Want      answer
}

type answer struct {
	Verdict, Reason string
	Log             []string
	Spans           []abi.Span
	Details         map[string]any
	PerEntry        bool `json:"per_entry"`
}

const defaultConfig = `{"regex": "[0-9]+", "words": ["top secret", "机密"]}`

func cases(t *testing.T) (all []testCase) {
	data, err := os.ReadFile("../../abi/conformance.json")
	if err != nil {
		t.Fatal(err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&all); err != nil || len(all) == 0 {
		t.Fatalf("read %d cases: %v", len(all), err)
	}
	return all
}

func (c testCase) config() string { return cmp.Or(string(c.Config), defaultConfig) }

func (c testCase) request() string {
	return strings.Replace(string(c.Request), "<fill>", strings.Repeat(c.Fill.Text, c.Fill.Times), 1)
}

// failed compares a refused load or a failed check with the case.
func (c testCase) failed(t *testing.T, verdict string, err error) {
	t.Helper()
	if c.Want.Verdict != verdict || !strings.Contains(err.Error(), c.Want.Reason) {
		t.Errorf("got %s: %v\nwant %+v", verdict, err, c.Want)
	}
}

// A report is what a check that did not fail has left.
type report struct {
	blocked, asked bool
	reason, log    string
	spans          []abi.Span
	details        map[string]json.RawMessage
}

func (c testCase) answered(t *testing.T, r report) {
	t.Helper()
	verdict := "pass"
	if r.blocked {
		verdict = "block"
	} else if r.asked {
		verdict = "ask"
	}
	if verdict != c.Want.Verdict || r.reason != c.Want.Reason {
		t.Errorf("got %s %q, want %s %q", verdict, r.reason, c.Want.Verdict, c.Want.Reason)
	}
	if want := strings.Join(append(slices.Clone(c.Want.Log), ""), "\n"); r.log != want {
		t.Errorf("logged %q, want %q", r.log, want)
	}
	if !slices.Equal(r.spans, c.Want.Spans) {
		t.Errorf("marked %v, want %v", r.spans, c.Want.Spans)
	}
	var details map[string]any
	encoded, err := json.Marshal(r.details)
	if err := cmp.Or(err, json.Unmarshal(encoded, &details)); err != nil || !reflect.DeepEqual(details, c.Want.Details) {
		t.Errorf("attached %s (%v), want %v", encoded, err, c.Want.Details)
	}
}

func echo(name, request string) (string, error) {
	return `{"name":"` + name + `","request":` + request + `}`, nil
}
