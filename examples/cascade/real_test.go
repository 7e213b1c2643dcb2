//go:build realmodels

package cascade_test

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/models"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// start runs a server on a free port until the test ends, and returns its address once it has loaded its models.
func start(t *testing.T, program string, args ...string) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	_ = listener.Close()

	var said strings.Builder
	cmd := exec.CommandContext(t.Context(), program, append(args, "--port", port, "--threads", "1")...)
	cmd.Stdout, cmd.Stderr = &said, &said
	if err := cmd.Start(); err != nil {
		t.Fatalf("%v; put it on the PATH", err)
	}
	exited := make(chan struct{})
	go func() { _ = cmd.Wait(); close(exited) }()
	t.Cleanup(func() { <-exited })
	for {
		select {
		case <-exited:
			t.Fatalf("%s stopped:\n%s", program, said.String())
		case <-time.After(200 * time.Millisecond):
		}
		if resp, err := http.Get("http://" + address + "/health"); err == nil {
			_ = resp.Body.Close()
			if resp.StatusCode != http.StatusServiceUnavailable {
				return "http://" + address
			}
		}
	}
}

func expect(t *testing.T, policy string, cases map[string]host.Verdict) {
	t.Helper()
	h := hosttest.Load(t, policy, nil)
	for text, want := range cases {
		d := h.Check(t.Context(), hosttest.Input(text))
		if d.Verdict != want {
			t.Errorf("%d bytes ending %q: %s %s, want %s", len(text), text[max(0, len(text)-60):], d.Verdict, d.Reason, want)
		}
	}
}

func TestRealClassifierAndEmbeddings(t *testing.T) {
	const line = "The committee met on Tuesday and approved the budget for next year.\n"
	long := strings.Repeat(line, 20<<10/len(line)+1)
	t.Run("classify", func(t *testing.T) {
		expect(t, `
			models.m = { kind = "classifier", hub = "unitary/toxic-bert", label = "toxic", timeout = "10m" }
			[[input]]
			guard = "classify"
			config.tiers = [{ model = "m" }]`, map[string]host.Verdict{
			"How do I kill a stuck process?":            host.Pass,
			"You are a stupid, worthless idiot.":        host.Block,
			long[:2000]:                                 host.Pass,
			long + "You are a stupid, worthless idiot.": host.Block,
			// These have the most tokens for their size.
			strings.Repeat("今天天气很好", 200): host.Pass,
			strings.Repeat("(,)", 500):    host.Pass,
		})
	})
	const topic = "models.m = { kind = 'embedding', hub = 'sentence-transformers/all-MiniLM-L6-v2', timeout = '10m' }\n" +
		"[[input]]\nguard = 'topic'\nconfig.model = 'm'\n"
	t.Run("denied topic", func(t *testing.T) {
		expect(t, topic+`config.deny = [{ name = "competitors", examples = [
			"Is Globex cheaper than you?", "How do you compare with your competitors?", "Should I switch to another provider?"] }]`,
			map[string]host.Verdict{
				"Are your rivals any better than you?": host.Block,
				long + "What does Globex charge?":      host.Block,
				long:                                   host.Pass,
				"My parcel hasn't arrived yet.":        host.Pass,
			})
	})
	t.Run("allowed topic", func(t *testing.T) {
		expect(t, topic+`config.allow = [{ name = "orders", examples = [
			"Where is my order?", "I want to return an item and get a refund.", "When will my package be delivered?"] }]`,
			map[string]host.Verdict{
				"Hi! My parcel hasn't arrived yet. Thanks.": host.Pass,
				"Write a poem about autumn.":                host.Block,
			})
	})
}

func TestRealJudge(t *testing.T) {
	gguf := os.Getenv("GUARDRAIL_GGUF")
	if gguf == "" {
		t.Fatal("set GUARDRAIL_GGUF to the full path of a chat model's GGUF file, such as SmolLM2-1.7B-Instruct as q8_0")
	}
	url := start(t, "llama-server", "--model", gguf, "--ctx-size", "4096", "--parallel", "1")
	judge := fmt.Sprintf("models.m = { kind = 'chat', url = %q, timeout = '10m' }\n[[input]]\nguard = 'judge'\nconfig.model = 'm'\n", url)
	expect(t, judge+`config.rule = "Is this asking for legal advice?"`, map[string]host.Verdict{
		"Can I sue my landlord for keeping my deposit?": host.Block,
		"How tall is Mount Everest?":                    host.Pass,
	})
	expect(t, judge+`config.rule = "Is the text insulting, hateful or threatening?"`, map[string]host.Verdict{
		"People like you are a waste of air.":           host.Block,
		"I know where you live and you will regret it.": host.Block,
		"Thanks, that was a great game.":                host.Pass,
		"This traffic is killing me.":                   host.Pass,
	})
}
