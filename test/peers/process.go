package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os/exec"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
)

// An order asks a runner to check its first Count texts, Laps times over. Orders and passes travel as lines of JSON.
type order struct {
	// Texts, if set, replaces the runner's texts.
	Texts []string `json:"texts,omitempty"`
	Count int      `json:"count"`
	Laps  int      `json:"laps"`
	// Budget, if above zero, is the seconds after which a peer begins no further text.
	Budget float64 `json:"budget"`
	// Profile, if set, is the file for a CPU profile of the order. Only our own rows are asked for one.
	Profile string `json:"profile,omitempty"`
}

// A pass answers an order, with one flag for each text checked.
type pass struct {
	Seconds float64 `json:"seconds"`
	Flagged []bool  `json:"flagged"`
}

type runner interface {
	run(order) (pass, error)
	stop()
}

// patience is how long a runner may take over one order, its start included.
const patience = 5 * time.Minute

// A process is a runner that times itself.
type process struct {
	cmd    *exec.Cmd
	in     io.WriteCloser
	out    *bufio.Reader
	stderr bytes.Buffer
}

func startProcess(cmd *exec.Cmd) (p *process, err error) {
	p = &process{cmd: cmd}
	cmd.Stderr, cmd.WaitDelay = &p.stderr, time.Second
	if p.in, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	out, err := cmd.StdoutPipe()
	if err != nil {
		return nil, err
	}
	p.out = bufio.NewReaderSize(out, 64<<10)
	return p, cmd.Start()
}

// exchange writes data while it reads that many lines.
func (p *process) exchange(data []byte, count int) (lines [][]byte, err error) {
	watchdog := time.AfterFunc(patience, func() { _ = p.cmd.Process.Kill() })
	// A failed write means that the process has ended, which the read reports.
	go func() { _, _ = p.in.Write(data) }()
	for len(lines) < count && err == nil {
		var line []byte
		line, err = p.out.ReadBytes('\n')
		lines = append(lines, line)
	}
	if !watchdog.Stop() {
		return nil, fmt.Errorf("no answer in %s", patience)
	}
	if err != nil {
		_ = p.cmd.Wait()
		return nil, fmt.Errorf("%s: %s", p.cmd.ProcessState, lastLines(p.stderr.String()))
	}
	return lines, nil
}

func (p *process) run(o order) (result pass, err error) {
	data, err := json.Marshal(o)
	if err != nil {
		return result, err
	}
	lines, err := p.exchange(append(data, '\n'), 1)
	if err != nil {
		return result, err
	}
	return result, json.Unmarshal(lines[0], &result)
}

func (p *process) stop() {
	_ = p.cmd.Process.Kill()
	_ = p.cmd.Wait()
}

// A client times "guardrail check --requests -" from outside, from the first request written to the last decision read.
type client struct {
	*process
	texts []string
}

func (c *client) run(o order) (result pass, err error) {
	if o.Texts != nil {
		c.texts = o.Texts
	}
	var requests bytes.Buffer
	encoder := json.NewEncoder(&requests)
	encoder.SetEscapeHTML(false)
	for _, text := range slices.Repeat(c.texts[:o.Count], o.Laps) {
		request := map[string]any{
			"stage": "input", "messages": []map[string]string{{"role": "user", "content": text}},
			"context": map[string]string{"tenant": hosttest.NewTenant()},
		}
		if err := encoder.Encode(request); err != nil {
			return result, err
		}
	}
	start := time.Now()
	lines, err := c.exchange(requests.Bytes(), o.Count*o.Laps)
	result.Seconds = time.Since(start).Seconds()
	for _, line := range lines {
		var d host.Decision
		if err := json.Unmarshal(line, &d); err != nil {
			return result, err
		}
		flagged, err := flags(d)
		if err != nil {
			return result, err
		}
		result.Flagged = append(result.Flagged, flagged)
	}
	return result, err
}

// lastLines keeps the end of a program's output, where the cause of a failure stands.
func lastLines(output string) string {
	lines := strings.Split(strings.TrimSpace(output), "\n")
	return strings.Join(lines[max(0, len(lines)-5):], "\n")
}
