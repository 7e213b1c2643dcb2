package flow

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/internal/engine/glob"
	"github.com/guardrail/guardrail/sdk/go/guard"
)

// states is a set, with a bit for each of the machine's names.
type states uint64

const startState states = 1

const maxStates = 64

type machine struct {
	names       []string
	transitions []transition
	rules       []rule
	topics      topics
}

// A selector picks calls, or else the user's messages on a topic.
type selector struct {
	topic     string
	tools     glob.List
	arguments conditions
}

type transition struct {
	selector
	result        conditions
	resultMatches *guard.Pattern
	from, to      states
}

type rule struct {
	selector
	permitted states
	reason    string
}

func readMachine(config guard.Value) (*machine, error) {
	m := &machine{names: []string{cmp.Or(config.Get("start").String(), "start")}}
	for t := range config.Get("transitions").Items() {
		if to := t.Get("to").String(); !slices.Contains(m.names, to) {
			m.names = append(m.names, to)
		}
	}
	if len(m.names) > maxStates {
		return nil, fmt.Errorf("a flow may have %d states; split it into several guards", maxStates)
	}
	var err error
	if m.topics, err = readTopics(config); err != nil {
		return nil, err
	}
	for v := range config.Get("rules").Items() {
		r, err := m.readRule(v)
		if m.rules = append(m.rules, r); err != nil {
			return nil, fmt.Errorf("rules[%d]: %w", len(m.rules), err)
		}
	}
	if m.rules == nil {
		return nil, errors.New(`"rules" is empty, so the flow would block nothing`)
	}
	for v := range config.Get("transitions").Items() {
		t, err := m.readTransition(v)
		if m.transitions = append(m.transitions, t); err != nil {
			return nil, fmt.Errorf("transitions[%d]: %w", len(m.transitions), err)
		}
	}
	return m, nil
}

func (m *machine) all() states { return 1<<len(m.names) - 1 }

func (m *machine) named(names ...string) (set states, err error) {
	for _, name := range names {
		i := slices.Index(m.names, name)
		if i < 0 {
			return 0, fmt.Errorf("no transition leads to the state %q; the states are %s", name, strings.Join(m.names, ", "))
		}
		set |= 1 << i
	}
	return set, nil
}

func (m *machine) readSelector(v guard.Value) (selector, error) {
	if v.Get("topic").Exists() {
		return m.topics.selector(v)
	}
	if !v.Get("tools").Exists() {
		return selector{}, errors.New(`needs "tools" or "topic"`)
	}
	tools, toolsErr := glob.Names("tools", v.Get("tools").Strings())
	if toolsErr == nil && len(tools) == 0 {
		toolsErr = errors.New(`"tools" is empty; write ["*"] for every tool`)
	}
	arguments, err := readConditions(v.Get("arguments"))
	return selector{tools: tools, arguments: arguments}, cmp.Or(toolsErr, err)
}

func (m *machine) readRule(v guard.Value) (r rule, err error) {
	if r.selector, err = m.readSelector(v); err != nil {
		return r, err
	}
	onlyIn, notIn := v.Get("only_in").Strings(), v.Get("not_in").Strings()
	if (len(onlyIn) == 0) == (len(notIn) == 0) {
		return r, errors.New(`needs states under either "only_in" or "not_in"`)
	}
	r.permitted, err = m.named(slices.Concat(onlyIn, notIn)...)
	subject, verb := strings.Join(v.Get("tools").Strings(), ", "), "be called"
	if r.topic != "" {
		subject, verb = "the topic "+r.topic, "come up"
	}
	r.reason = " may " + verb + " only in the state " + strings.Join(onlyIn, " or ")
	if len(notIn) > 0 {
		r.permitted = m.all() &^ r.permitted
		r.reason = " may not " + verb + " in the state " + strings.Join(notIn, " or ")
	}
	r.reason = cmp.Or(v.Get("reason").String(), subject+r.reason)
	return r, err
}

func (m *machine) readTransition(v guard.Value) (t transition, err error) {
	var errs [4]error
	t.selector, errs[0] = m.readSelector(v)
	t.result, errs[1] = readConditions(v.Get("result"))
	t.from, errs[2] = m.named(v.Get("from").Strings()...)
	t.to, errs[3] = m.named(v.Get("to").String())
	if err := cmp.Or(errs[:]...); err != nil {
		return t, err
	}
	if !v.Get("from").Exists() {
		t.from = m.all()
	}
	if expression := v.Get("result_matches"); expression.Exists() {
		t.resultMatches = new(guard.ExactRegex(expression.String()))
	}
	// OpenAI's format has no mark for a call that failed, so only the result can tell.
	unlocks := slices.ContainsFunc(m.rules, func(r rule) bool { return t.to&r.permitted != 0 && t.from&^r.permitted != 0 })
	anyResult := t.topic == "" && len(t.result) == 0 && t.resultMatches == nil
	if unlocks && anyResult {
		return t, errors.New(`it permits more calls, so it must say what success looks like: ` +
			`add result = { ok = true } or result_matches = "^OK", or result_matches = "" if any answer will do`)
	}
	return t, nil
}
