package main

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http/httptest"
	"runtime"
	"strings"
	"testing"
)

func TestOurProxiesAreTimedOnTheAgentRunWithOnlyGo(t *testing.T) {
	var out bytes.Buffer
	if err := run(t.Context(), []string{"--agent", "--skip", "peers", "--json", "--rounds", "1", "--cache", t.TempDir()}, &out, io.Discard); err != nil {
		t.Fatal(err)
	}
	var tables []agentTable
	if err := json.Unmarshal(out.Bytes(), &tables); err != nil || len(tables) != 2 || tables[0].KiB < 500 || tables[1].KiB > 20 {
		t.Fatal(err, out.String())
	}
	for _, table := range tables {
		if len(table.Rows) != 2 || table.Rows[0].Row != "ours-regex" || table.Rows[0].CPU <= 0 && runtime.GOOS == "linux" {
			t.Errorf("%+v", table)
		}
	}
}

func TestAProxyThatDoesNotMaskIsNotTimed(t *testing.T) {
	a := &agentBench{}
	server := httptest.NewServer(&a.model)
	defer server.Close()
	lax := &proxy{url: server.URL, masks: []string{emailProbe}}
	if err := a.probe(t.Context(), lax); err == nil || !strings.Contains(err.Error(), "masked wrongly") {
		t.Errorf("the probe gave %v", err)
	}
	if _, err := a.converse(t.Context(), lax, []string{`{"messages":["kim@example.org"]}`}); err == nil || !strings.Contains(err.Error(), "1 addresses") {
		t.Errorf("the run gave %v", err)
	}
}
