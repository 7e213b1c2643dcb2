package sqlite_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

func limit(n int, window string) string {
	return fmt.Sprintf("[[tool_call]]\nguard = 'rate_limit'\nconfig = { limit = %d, window = %q }\n", n, window)
}

func ask(tools string) string {
	return fmt.Sprintf("[[tool_call]]\nguard = 'tools'\nconfig.ask = [%s]\n", tools)
}

// An edited policy runs in one host, which takes up each edit by a reload, or else by a restart.
type edited struct {
	*testing.T
	*host.Host
	file    string
	restart bool
}

func eitherWay(t *testing.T, name string, test func(*edited)) {
	for way, restart := range map[string]bool{"reload": false, "restart": true} {
		t.Run(name+"/"+way, func(t *testing.T) {
			e := &edited{T: t, file: filepath.Join(t.TempDir(), "guardrail.toml"), restart: restart}
			test(e)
			e.must(e.Close())
		})
	}
}

func (e *edited) must(err error) {
	e.Helper()
	if err != nil {
		e.Fatal(err)
	}
}

func (e *edited) edit(guards string) {
	e.must(os.WriteFile(e.file, []byte("store.url = 'sqlite:state.db'\n"+guards), 0o600))
	if e.Host != nil && !e.restart {
		e.must(e.Reload(e.Context()))
		return
	}
	if e.Host != nil {
		e.must(e.Close())
	}
	var err error
	e.Host, err = host.Load(e.Context(), e.file, host.WithCacheDir(testenv.CacheDir()))
	e.must(err)
}

func (e *edited) refund(want host.Verdict) host.Decision {
	e.Helper()
	d := e.Check(e.Context(), host.Request{Stage: host.StageToolCall, Tool: &host.Tool{Name: "refund"}})
	if d.Verdict != want {
		e.Fatalf("got %+v, want %s", d, want)
	}
	return d
}

func TestALimitKeepsItsCountWhateverHappensToItsNamesakes(t *testing.T) {
	// The first version lets two calls through, and the last has room for just one more.
	daily, hourly := limit(3, "24h"), limit(99, "1h")
	for name, versions := range map[string][]string{
		"one added above":               {daily, hourly + daily},
		"one of its window added above": {daily, limit(99, "24h") + daily},
		"one removed above":             {hourly + daily, daily},
		"swapped":                       {hourly + daily, daily + hourly},
		"raised":                        {limit(2, "24h"), daily},
		"raised as one is added above":  {limit(2, "24h"), limit(2, "1h") + daily},
		"removed and put back":          {hourly + daily, hourly, daily + hourly},
		"moved again and again":         {daily, hourly + daily, limit(9, "2h") + hourly + daily, daily},
	} {
		eitherWay(t, name, func(e *edited) {
			e.edit(versions[0])
			e.refund(host.Pass)
			e.refund(host.Pass)
			for _, version := range versions[1:] {
				e.edit(version)
			}
			e.refund(host.Pass)
			e.refund(host.Block)
		})
	}
}

func TestARejectionOutlastsEveryEdit(t *testing.T) {
	for name, next := range map[string]string{
		"a namesake added above": ask("'delete'") + ask("'refund'"),
		"one that asks too":      ask("'*'") + ask("'refund'"),
		"renamed":                ask("'refund'") + "name = 'money'",
	} {
		eitherWay(t, name, func(e *edited) {
			e.edit(ask("'refund'"))
			e.must(e.Reject(e.Context(), e.refund(host.Ask).ApprovalID))
			e.edit(next)
			e.refund(host.Block)
		})
	}
}

func TestAnApprovalStaysWithTheGuardThatAsked(t *testing.T) {
	approved := func(e *edited) {
		e.edit(ask("'refund'") + ask("'delete'"))
		e.must(e.Approve(e.Context(), e.refund(host.Ask).ApprovalID))
	}
	eitherWay(t, "moved", func(e *edited) {
		approved(e)
		e.edit(ask("'delete'") + ask("'refund'"))
		e.refund(host.Pass)
		e.refund(host.Ask)
	})
	eitherWay(t, "another asks too", func(e *edited) {
		approved(e)
		e.edit(ask("'*'") + ask("'refund'") + ask("'delete'"))
		e.refund(host.Ask)
	})
}
