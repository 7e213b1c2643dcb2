package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/testkit/cputime"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

// Each run is sent whole once, and then grows by turnsPerRun turns.
const (
	runsPerRound = 2
	turnsPerRun  = 3
)

// runSizes are in bytes.
var runSizes = []int{500 << 10, 2 << 10}

// A cost is what one request took: the caller's wait, and the proxy's CPU time.
type cost struct{ wait, cpu time.Duration }

// costs are those of one proxy on runs of one size.
type costs struct{ first, turns []cost }

// An agentBench sends the same agent runs through each proxy to one model.
type agentBench struct {
	*bench
	model   model
	proxies []*proxy
}

func (b *bench) agentRuns(ctx context.Context, chosen []*proxy) (tables []agentTable, err error) {
	a := &agentBench{bench: b, proxies: chosen}
	server := httptest.NewServer(&a.model)
	defer server.Close()
	ctx, stop := context.WithCancel(ctx)
	var running []<-chan struct{}
	defer func() {
		stop()
		for _, exited := range running {
			<-exited
		}
	}()
	for _, p := range chosen {
		if p.prepare == nil {
			p.url = server.URL
			continue
		}
		fmt.Fprintln(b.progress, "starting", p.name)
		exited, err := p.start(ctx, b, server.URL)
		if exited != nil {
			running = append(running, exited)
		}
		if err == nil {
			err = a.probe(ctx, p)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", p.name, err)
		}
	}
	for _, size := range runSizes {
		table, err := a.measure(ctx, size)
		if err != nil {
			return nil, err
		}
		tables = append(tables, table)
	}
	return tables, nil
}

// probe has each probe said by the user, by a tool and by the model.
func (a *agentBench) probe(ctx context.Context, p *proxy) error {
	for _, text := range append([]string{cleanProbe}, p.masks...) {
		call := object{"id": "c", "type": "function", "function": object{"name": "read_file", "arguments": "{}"}}
		body, _ := json.Marshal(object{"model": "m", "messages": []object{
			{"role": "user", "content": text},
			{"role": "assistant", "tool_calls": []object{call}},
			{"role": "tool", "tool_call_id": "c", "content": text},
		}})
		a.model.willSay(llmtest.Turn{Text: text})
		answer, _, err := p.send(ctx, string(body))
		if err != nil {
			return err
		}
		heard, err := a.model.heardOf(string(body))
		if err != nil {
			return err
		}
		want := 0
		if text == cleanProbe {
			want = 3
		}
		if strings.Count(heard+answer, text) != want {
			return fmt.Errorf("masked wrongly on the probe %q", text)
		}
	}
	return nil
}

// measure gives the proxies turns, so that a slow spell of the machine falls on all of them. The first run only warms them up.
func (a *agentBench) measure(ctx context.Context, size int) (agentTable, error) {
	all := make([]costs, len(a.proxies))
	runs, sent := a.rounds*runsPerRound, 0
	fmt.Fprintf(a.progress, "%d runs of %d KiB\n", runs, size>>10)
	for n := range runs + 1 {
		run := llmtest.AgentRun{Seed: uint64(size + n), Personal: true}
		first := run.Steps(size)
		var bodies []string
		for turn := range turnsPerRun + 1 {
			bodies = append(bodies, run.Request(llmtest.Chat, first+turn))
		}
		for i, p := range a.proxies {
			spent, err := a.converse(ctx, p, bodies)
			if err != nil {
				return agentTable{}, fmt.Errorf("%s: %w", p.name, err)
			}
			if n > 0 {
				all[i].first, all[i].turns = append(all[i].first, spent[0]), append(all[i].turns, spent[1:]...)
			}
		}
		sent += len(strings.Join(bodies[1:], ""))
	}
	return newAgentTable(sent/(runs+1)/turnsPerRun, a.proxies, all), nil
}

// converse sees to it that each timed request was masked, by just the proxies that should mask.
func (a *agentBench) converse(ctx context.Context, p *proxy, bodies []string) (all []cost, _ error) {
	const domain = "@example.org"
	for _, body := range bodies {
		a.model.willSay(llmtest.NextStep)
		answer, spent, err := p.send(ctx, body)
		if err != nil {
			return nil, err
		}
		heard, err := a.model.heardOf(body)
		want := strings.Count(body, domain)
		if p.masks != nil {
			want = 0
		}
		switch {
		case err != nil:
			return nil, err
		case strings.Count(heard, domain) != want:
			return nil, fmt.Errorf("the model got %d addresses, not %d", strings.Count(heard, domain), want)
		case !strings.Contains(answer, llmtest.NextStep.Text):
			return nil, errors.New("the model's answer did not come back")
		}
		all = append(all, spent)
	}
	return all, nil
}

func (p *proxy) send(ctx context.Context, body string) (answer string, _ cost, _ error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, p.url+"/v1"+llmtest.Chat, strings.NewReader(body))
	if err != nil {
		return "", cost{}, err
	}
	req.Header = http.Header{"Content-Type": {"application/json"}, "Authorization": {"Bearer " + callerKey}}
	before := p.cpuOnceIdle()
	began := time.Now()
	res, err := http.DefaultClient.Do(req)
	if err != nil {
		return "", cost{}, err
	}
	defer res.Body.Close()
	read, err := io.ReadAll(res.Body)
	wait := time.Since(began)
	if res.StatusCode != http.StatusOK {
		err = cmp.Or(err, fmt.Errorf("answered %d: %.300s", res.StatusCode, read))
	}
	return string(read), cost{wait, p.cpuOnceIdle() - before}, err
}

// cpuOnceIdle lets a proxy finish what it does after an answer, so that it counts as CPU time and delays no later request.
func (p *proxy) cpuOnceIdle() (spent time.Duration) {
	const pause, idle, mostPauses = 10 * time.Millisecond, 100 * time.Microsecond, 500
	if p.pid == 0 {
		time.Sleep(pause)
		return 0
	}
	spent = cputime.Of(p.pid)
	for range mostPauses {
		time.Sleep(pause)
		before := spent
		spent = cputime.Of(p.pid)
		if spent-before < idle {
			break
		}
	}
	return spent
}

func chosenProxies(skip []string) []*proxy {
	return slices.DeleteFunc(proxies(), func(p *proxy) bool { return p.isPeer && slices.Contains(skip, "peers") })
}
