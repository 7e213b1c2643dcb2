// Command conformance is the probe guard of abi/CONFORMANCE.md in Go. Its tests hold every SDK to the same cases.
package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/guardrail/guardrail/sdk/go/guard"
)

func init() { guard.RegisterSetup(setup) }
func main() {}

type probe struct {
	patterns map[string]guard.Pattern
	calls    int
	hoard    [][]byte
}

func setup(config guard.Value) (guard.Func, error) {
	if reason := config.Get("refuse"); reason.Exists() {
		return nil, errors.New(reason.String())
	}
	if config.Get("per_entry").Exists() {
		guard.PerEntry()
	}
	p := &probe{patterns: map[string]guard.Pattern{
		"regex": guard.Regex(config.Get("regex").String()),
		"exact": guard.ExactRegex(config.Get("regex").String()),
		"words": guard.Words(config.Get("words").Strings()...),
	}}
	return p.check, nil
}

func (p *probe) check(req guard.Request) guard.Verdict {
	deps := req.At("/context/deps")
	text, pattern := deps.Get("text").String(), p.patterns[deps.Get("pattern").String()]
	switch op := deps.Get("op").String(); op {
	case "pass":
	case "block":
		return guard.Block(text)
	case "ask":
		return guard.Ask(text)
	case "fail":
		return guard.Fail(text)
	case "find":
		find(req, pattern, deps.Get("in"))
	case "mark":
		if first, found := pattern.Mark(req, text); found {
			return guard.Block(req.Place(first))
		}
	case "span":
		start := strings.Index(req.Text(), text)
		req.Mark(guard.Match{Start: start, End: start + len(text)}, "")
	case "fold":
		lines(guard.Fold(text))
	case "detail":
		guard.Detail("text", guard.Quote(text))
	case "take":
		take := func() int { return bit(guard.Take(text, 2, 30*24*time.Hour)) }
		numbers(take(), take(), take())
	case "model":
		reply := guard.Model("judge", text)
		lines(reply.Get("name").String(), reply.At("/request/q").String())
	case "digits":
		digits(req.Text())
	case "calls":
		p.calls++
		numbers(p.calls)
	case "panic":
		panic("asked to")
	case "spin":
		for {
			p.calls++
		}
	case "recurse":
		numbers(recurse(1))
	case "hoard":
		for {
			p.hoard = append(p.hoard, make([]byte, 16<<20))
		}
	default:
		show(req, op, deps)
	}
	return guard.Pass
}

func show(req guard.Request, op string, deps guard.Value) {
	switch op {
	case "value":
		v := req.At(deps.Get("path").String())
		numbers(int(v.Kind()), bit(v.Exists()), v.Len(), v.Int(), int(v.Float()*1000), bit(v.Bool()))
		lines(v.String())
	case "walk":
		v := deps.Get("in").Get(deps.Get("key").String())
		lines(v.Index(deps.Get("index").Int()).String())
		for item := range v.Items() {
			lines(item.String())
		}
	case "subject":
		lines(string(req.Stage()), strconv.Itoa(req.Chars()), req.Text(), req.Output().String())
	case "tool":
		t := req.Tool()
		lines(t.ID, t.Name, t.Arguments.String(), t.Result.String())
	case "context":
		c := req.Context()
		u := c.Usage
		lines(c.RunID, c.SessionID, c.Tenant)
		numbers(c.Turn, u.InputTokens, u.OutputTokens, u.CacheReadTokens, u.CacheWriteTokens, u.TotalTokens, int(u.Cost*1000))
		lines(c.Deps.Get("op").String())
	case "messages":
		for _, m := range req.Messages() {
			lines(m.Role, m.Text)
		}
	case "entries":
		for e := range req.Entries() {
			call, ok := e.Call()
			if !ok {
				call = -1
			}
			t := e.Tool()
			lines(fmt.Sprintf("%s|%s|%d|%s|%s|%s|%s|%s|%d", e.Type(), e.Role(), e.Message(), e.Text(), t.ID, t.Name, t.Arguments, t.Result, call))
		}
	default:
		guard.Fail("unknown op")
	}
}

func find(req guard.Request, pattern guard.Pattern, in guard.Value) {
	matched, matches := pattern.Match(req), pattern.Find(req)
	if in.Exists() {
		matched, matches = pattern.MatchString(in.String()), pattern.FindIn(in.String())
	}
	var first, last guard.Match
	count := 0
	for last = range matches {
		if count++; count == 1 {
			first = last
		}
	}
	numbers(bit(matched), count, first.Start, first.End, last.Start, last.End)
}

func digits(text string) {
	count := 0
	for i := range len(text) {
		count += bit(text[i]-'0' < 10)
	}
	numbers(len(text), count)
}

func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth+1) + 1
}

func lines(all ...string) {
	for _, line := range all {
		guard.Log(line)
	}
}

func numbers(all ...int) { guard.Log(strings.Trim(fmt.Sprint(all), "[]")) }

func bit(b bool) int {
	if b {
		return 1
	}
	return 0
}
