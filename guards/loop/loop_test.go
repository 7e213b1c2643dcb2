package loop_test

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	at "github.com/guardrail/guardrail/guards/internal/agenttest"
	"github.com/guardrail/guardrail/guards/loop"
	"github.com/guardrail/guardrail/sdk/go/guardtest"
)

func TestALoopIsTheSameCallsWithTheSameResults(t *testing.T) {
	a, b := at.Step("a", "{}", "no"), at.Step("b", "{}", "no")
	both := func(first, second string) string {
		return at.Turn(at.Call("1", first, "{}"), at.Call("2", second, "{}")) + "," + at.Result("2", second) + "," + at.Result("1", first)
	}
	picture := func(data string) string {
		return at.BlockStep("look", "{}", `"content":[{"type":"image","source":{"type":"base64","data":"`+data+`"}}]`)
	}
	stray := func(text string) string { return at.Turn(at.Call("1", "a", "{}")) + "," + at.Result("other", text) }
	g := guardtest.Configure(t, loop.Setup, "")
	for name, c := range map[string][2]string{
		"nothing yet":        {at.Trajectory(), "pass"},
		"twice":              {at.Trajectory(a, a), "pass"},
		"three times":        {at.Trajectory(at.User("go"), b, a, a, a), "block"},
		"polling":            {at.Trajectory(at.Step("a", "{}", "1"), at.Step("a", "{}", "2"), at.Step("a", "{}", "3")), "pass"},
		"polling, wrong ids": {at.Trajectory(stray("1"), stray("2"), stray("3"), stray("4")), "pass"},
		"other arguments":    {at.Trajectory(at.Step("a", `{"x":[1,2]}`, ""), at.Step("a", `{"x":[2,1]}`, ""), at.Step("a", `{"x":[1,2]}`, "")), "pass"},
		"other spellings": {at.Trajectory(at.Step("a", `{"x":1,"y":{"p":"é😀","q":2}}`, ""), at.Step("a", ` { "y" : {"q":2, "p":"é😀"}, "x":1 }`, ""),
			at.Step("a", `{"x":1.0,"y":{"p":"\u00e9\ud83d\ude00","q":2}}`, "")), "block"},
		"left behind":            {at.Trajectory(a, a, a, b), "pass"},
		"parallel, reordered":    {at.Trajectory(both("a", "b"), both("b", "a"), both("a", "b")), "block"},
		"alike in one turn":      {at.Trajectory(both("a", "a"), both("a", "a")), "pass"},
		"blocks":                 {at.Trajectory(picture("A"), picture("A"), picture("A")), "block"},
		"changing pictures":      {at.Trajectory(picture("A"), picture("B"), picture("C")), "pass"},
		"asked for each time":    {at.Trajectory(at.User("status?"), a, at.User("and now?"), a, at.User("again"), a), "pass"},
		"a new instruction":      {at.Trajectory(a, a, a, at.User("try something else")), "pass"},
		"the same nudge":         {at.Trajectory(a, at.User("continue"), a, at.User("continue"), a), "block"},
		"about to go on":         {at.Trajectory(a, a, a, at.Turn(at.Call("1", "a", "{}"))), "block"},
		"the third call":         {at.ToolCall("1", "a", "{}", a, a), "pass"},
		"the fourth call":        {at.ToolCall("1", "a", "{}", a, a, a), "block"},
		"the fourth, written in": {at.ToolCall("1", "a", "{}", a, b, a, b, a, b, at.Turn(at.Call("1", "a", "{}"))), "block"},
		"a way out":              {at.ToolCall("1", "b", "{}", a, a, a), "pass"},
		"no transcript":          {`{"stage":"tool_call","tool":{"name":"a"}}`, "error"},
	} {
		at.Want(t, c[1], g.Check(c[0]), name)
	}
}

func TestCyclesOfAnyLengthAreFoundAsAPlainSearchFindsThem(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		repeats := 2 + random.IntN(3)
		cycle := make([]string, 1+random.IntN(20))
		for i := range cycle {
			cycle[i] = at.Step(strconv.Itoa(random.IntN(3)), "{}", "")
		}
		steps := slices.Repeat(cycle, repeats+1)[random.IntN(2*len(cycle)):]
		want := "pass"
		for n, p := len(steps), 1; p*repeats <= n; p++ {
			if slices.Equal(steps[n-p*repeats:], slices.Repeat(steps[n-p:], repeats)) {
				want = "block"
			}
		}
		g := guardtest.Configure(t, loop.Setup, `{"repeats":`+strconv.Itoa(repeats)+`}`)
		at.Want(t, want, g.Check(at.Trajectory(steps...)), "a cycle of "+strconv.Itoa(len(cycle)))
	}
}

func TestPollingAndWaitingHaveALimitOfTheirOwn(t *testing.T) {
	job, pause := at.Step("get_job", `{"id":7}`, "queued"), at.Step("bash", `{"command":"sleep 30"}`, "")
	both := at.Turn(at.Call("1", "a", "{}"), at.Call("2", "b", "{}")) + "," + at.Result("1", "0") + "," + at.Result("2", "0")
	g := guardtest.Configure(t, loop.Setup, `{"polls":10}`)
	for name, c := range map[string]struct {
		cycle  []string
		passes int
	}{
		"one call":                     {[]string{job}, 10},
		"a pause":                      {[]string{pause}, 10},
		"a call and a pause":           {[]string{job, pause}, 10},
		"failing, with a pause":        {[]string{pause, at.Step("fetch", "{}", "Error: not ready")}, 10},
		"parallel calls, with a pause": {[]string{both, pause}, 10},
		"a failure":                    {[]string{at.Step("retry", "{}", "failed")}, 2},
		"a marked failure":             {[]string{at.BlockStep("edit", "{}", `"content":"no match","is_error":true`)}, 2},
		"work that is undone":          {[]string{at.Step("add", "{}", "ok"), at.Step("undo", "{}", "ok")}, 2},
	} {
		for rounds := 1; rounds <= c.passes; rounds++ {
			at.Want(t, "pass", g.Check(at.Trajectory(slices.Repeat(c.cycle, rounds)...)), name)
		}
		at.Want(t, "block", g.Check(at.Trajectory(slices.Repeat(c.cycle, c.passes+1)...)), name)
	}
}

func TestALoopIsFoundAfterALongRunAndBehindAnUnfinishedTurn(t *testing.T) {
	var run []string
	for i := range 90 {
		run = append(run, at.Step("a", `{"n":`+strconv.Itoa(i)+`}`, ""))
	}
	g := guardtest.Configure(t, loop.Setup, "")
	at.Want(t, "pass", g.Check(at.Trajectory(slices.Repeat(run, 2)...)), "twice")
	thrice := slices.Repeat(run, 3)
	at.Want(t, "block", g.Check(at.Trajectory(thrice...)), "three times")
	pending := at.Turn(at.Call("1", "other", "{}"), at.Call("2", "a", `{"n":0}`)) + "," + at.Result("1", "")
	at.Want(t, "block", g.Check(at.Trajectory(append(thrice, pending)...)), "about to begin again")
}
