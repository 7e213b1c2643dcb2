package main

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/internal/front/eval/dataset"
)

func TestMain(m *testing.M) {
	if os.Getenv(workerVariable) != "" {
		main()
	}
	os.Exit(m.Run())
}

func write(t *testing.T, content string) string {
	t.Helper()
	name := filepath.Join(t.TempDir(), "texts.jsonl")
	if err := os.WriteFile(name, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return name
}

func TestOurRowsAreTimedAndScoredWithOnlyGo(t *testing.T) {
	file := write(t, "\ufeff"+`{"text": "Mail ana@example.org please", "violation": true}`+"\r\n\r\n"+
		`{"text": "Nothing that a rule could find", "violation": true}
{"text": "这是内部资料。", "violation": false}
{"text": "今天天气很好。", "violation": false}
{"text": ""}
`)
	cache := t.TempDir()
	t.Setenv("GUARDRAIL_STATE", t.TempDir())
	t.Setenv("GUARDRAIL_CACHE", filepath.Join(cache, "modules"))
	var out bytes.Buffer
	args := []string{"--skip", "peers", "--json", "--rounds", "2", "--sample", "1ns", "--cache", cache, file}
	if err := run(t.Context(), args, &out, io.Discard); err != nil {
		t.Fatal(err, out.String())
	}
	var r report
	if err := json.Unmarshal(out.Bytes(), &r); err != nil {
		t.Fatal(err)
	}
	precision := map[string]float64{"ours": 0.5, "ours-cli": 0.5, "ours-pii": 1, "ours-regex": 0.5}
	var names []string
	for _, m := range r.Results {
		names = append(names, m.Row)
		if m.Texts != 4 || m.Passes < 2 || m.Median <= 0 {
			t.Errorf("%s was not timed on every text in every round: %+v", m.Row, m)
		}
		if want, ok := precision[m.Row]; ok && (*m.Accuracy.Precision != want || m.Accuracy.Recall != 0.5) {
			t.Errorf("%s: precision %v and recall %v, want %v and 0.5", m.Row, *m.Accuracy.Precision, m.Accuracy.Recall, want)
		}
	}
	if want := []string{"floor", "ours-default", "ours", "ours-cli", "ours-pii", "ours-regex"}; !slices.Equal(names, want) || r.Empty != 1 {
		t.Errorf("rows %v and %d empty texts, want %v and 1", names, r.Empty, want)
	}
}

func TestAPeerThatWillNotInstallIsReported(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	skip := "ours-default,ours,ours-cli,ours-pii,ours-regex,presidio,nemo,guardrails-ai"
	var out bytes.Buffer
	err := run(t.Context(), []string{"--skip", skip, "--sample", "1ns", "--cache", t.TempDir(), "chinese.jsonl"}, &out, io.Discard)
	if err == nil {
		t.Error("the run succeeded without two of its rows")
	}
	for _, want := range []string{"NOT pinned", " floor ", "NOT MEASURED: openai", "NOT MEASURED: lovia", "would not install: npm"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &out)
		}
	}
}

func TestASlowPeerIsComparedOnItsPrefix(t *testing.T) {
	kib := strings.Repeat("a", 1024)
	c := corpus{texts: []string{kib, kib, kib + kib}, labels: []dataset.Label{dataset.Violation, dataset.Benign, dataset.Violation}}
	ours := &trial{
		row: row{name: "ours", task: builtIn, kind: library}, flagged: []bool{true, false, false},
		seconds: map[int][]float64{3: {8}, 2: {1, 9, 2}},
	}
	peer := &trial{
		row: row{name: "peer", task: builtIn, kind: npm, against: []string{"ours"}}, flagged: []bool{true, true},
		seconds: map[int][]float64{2: {10, 30}},
	}
	var out bytes.Buffer
	if err := newReport(&bench{}, c, []*trial{ours, peer}).print(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{
		"ours all 2000000.0 2000000.0 1 (33.3%) - 1.000 0.500 0.667",
		"ours first 2 1000000.0 500000.0 1 (50.0%) - 1.000 1.000 1.000",
		"peer first 2 10000000.0 5000000.0 2 (100.0%) 1 0.500 1.000 0.667 10.0× ours",
	} {
		if !strings.Contains(strings.Join(strings.Fields(out.String()), " "), want) {
			t.Errorf("the table lacks %q:\n%s", want, &out)
		}
	}
}

// constant gives every text the same verdict.
type constant bool

func (c constant) run(o order) (pass, error) {
	return pass{Seconds: 1, Flagged: slices.Repeat([]bool{bool(c)}, o.Count)}, nil
}

func (constant) stop() {}

func TestARowThatFlagsAllOrNothingFailsItsProbes(t *testing.T) {
	for _, verdict := range []constant{true, false} {
		if err := (&trial{row: row{task: builtIn}, runner: verdict}).probe(); err == nil {
			t.Errorf("a row that always answers %v passed", verdict)
		}
	}
}

func TestBadUsageNamesTheCause(t *testing.T) {
	for want, args := range map[string][]string{
		"name one JSON Lines file": nil,
		`did you mean "presidio"`:  {"--skip", "presidoi", "chinese.jsonl"},
		"above zero":               {"--rounds", "0", "chinese.jsonl"},
		"no text to check":         {write(t, "\n")},
		"texts.jsonl:2":            {write(t, `{"text": "a"}`+"\n"+`{"prompt": "b"}`)},
		"plain input":              {write(t, `{"stage": "output", "text": "a"}`)},
	} {
		args = append([]string{"--skip", "peers", "--cache", t.TempDir()}, args...)
		if err := run(t.Context(), args, io.Discard, io.Discard); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %q", args, err, want)
		}
	}
}
