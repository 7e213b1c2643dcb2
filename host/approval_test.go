package host_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"
	"time"

	"github.com/guardrail/guardrail/host"
)

func refund(t *testing.T, h *host.Host, tenant, id, arguments string) host.Decision {
	return h.Check(t.Context(), host.Request{
		Stage: host.StageToolCall, Tool: &host.Tool{ID: id, Name: "refund", Arguments: arguments}, Context: host.RunContext{Tenant: tenant},
	})
}

func want(t *testing.T, what string, d host.Decision, verdict host.Verdict) host.Decision {
	t.Helper()
	if d.Verdict != verdict {
		t.Fatalf("%s: got %s (%s), want %s", what, d.Verdict, d.Message, verdict)
	}
	return d
}

func TestAnApprovalServesOneExactCallOfOneTenantOnce(t *testing.T) {
	h := load(t, chain(host.StageToolCall, "ask"))
	const call = `{"amount": 9007199254740993, "to": "kim"}`
	id := want(t, "first", refund(t, h, "a", "c1", call), host.Ask).ApprovalID
	if again := want(t, "while pending", refund(t, h, "a", "c1", call), host.Ask); again.ApprovalID != id {
		t.Error("asking again made a second approval")
	}
	if pending, err := h.Approvals(t.Context()); err != nil || len(pending) != 1 || pending[0].ID != id || pending[0].Tenant != "a" {
		t.Fatalf("pending: %+v, %v", pending, err)
	}
	if err := h.Approve(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	want(t, "another tenant", refund(t, h, "b", "c1", call), host.Ask)
	want(t, "another amount", refund(t, h, "a", "c1", `{"amount": 9007199254740992, "to": "kim"}`), host.Ask)
	want(t, "the same call, written anew", refund(t, h, "a", "c2", `{"to":"kim","amount":9007199254740993}`), host.Pass)
	want(t, "a second use", refund(t, h, "a", "c1", call), host.Ask)
	if err := h.Approve(t.Context(), id); !errors.Is(err, host.ErrNoApproval) {
		t.Errorf("approving a used id: %v", err)
	}
}

func TestApprovalsAndRejectionsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		h := load(t, "[store]\napproval_ttl = '1m'\n"+chain(host.StageToolCall, "ask"))
		approved, rejected, ignored := refund(t, h, "a", "", "{}"), refund(t, h, "b", "", "{}"), refund(t, h, "c", "", "{}")
		if err := errors.Join(h.Approve(t.Context(), approved.ApprovalID), h.Reject(t.Context(), rejected.ApprovalID)); err != nil {
			t.Fatal(err)
		}
		want(t, "rejected", refund(t, h, "b", "", "{}"), host.Block)
		if err := h.Approve(t.Context(), rejected.ApprovalID); !errors.Is(err, host.ErrNoApproval) {
			t.Errorf("approving a rejected id: %v", err)
		}
		time.Sleep(time.Minute)
		if err := h.Approve(t.Context(), ignored.ApprovalID); !errors.Is(err, host.ErrNoApproval) {
			t.Errorf("approving an expired id: %v", err)
		}
		want(t, "approved, but expired", refund(t, h, "a", "", "{}"), host.Ask)
		want(t, "rejected, but expired", refund(t, h, "b", "", "{}"), host.Ask)
	})
}

func TestAnApprovedCallStillMeetsEveryOtherGuard(t *testing.T) {
	frozen := false
	h := load(t, chain(host.StageToolCall, "ask", "frozen"), host.WithGuard("frozen", func(context.Context, host.Subject) (host.Result, error) {
		return host.Result{Block: frozen}, nil
	}))
	if err := h.Approve(t.Context(), refund(t, h, "a", "", "{}").ApprovalID); err != nil {
		t.Fatal(err)
	}
	frozen = true
	want(t, "frozen", refund(t, h, "a", "", "{}"), host.Block)
	frozen = false
	want(t, "the block did not spend the approval", refund(t, h, "a", "", "{}"), host.Pass)
}

func TestApproverCallback(t *testing.T) {
	for verdict, answer := range map[host.Verdict]func(context.Context) (bool, error){
		host.Pass:  func(context.Context) (bool, error) { return true, nil },
		host.Block: func(context.Context) (bool, error) { return false, nil },
		host.Error: func(context.Context) (bool, error) { return true, errors.New("no terminal") },
	} {
		h := load(t, chain(host.StageToolCall, "ask", "mark;action='redact'"), host.WithApprover(func(ctx context.Context, a host.Approval) (bool, error) {
			if got := string(a.Subject); got != `{"name":"refund","arguments":"{\"[X]\":1}"}` {
				t.Errorf("the approver was shown %s", got)
			}
			return answer(ctx)
		}))
		want(t, "callback", refund(t, h, "a", "", `{"to":1}`), verdict)
	}
	late := load(t, "[store]\napproval_ttl = '1ms'\n"+chain(host.StageToolCall, "ask"), host.WithApprover(func(ctx context.Context, _ host.Approval) (bool, error) {
		<-ctx.Done()
		return true, nil
	}))
	want(t, "a yes after expiry", refund(t, late, "a", "", "{}"), host.Block)
}

const oneAnHour = "rate_limit;config={limit=1,window='1h'}"

func TestRefusedAndWaitingCallsUseUpNoRateLimit(t *testing.T) {
	h := load(t, chain(host.StageToolCall, oneAnHour,
		`block;when={"/tool/arguments/do"="block"}`, `fail;when={"/tool/arguments/do"="fail"}`, `ask;when={"/tool/arguments/do"="ask"}`))
	want(t, "blocked", refund(t, h, "a", "", `{"do":"block"}`), host.Block)
	want(t, "failed", refund(t, h, "a", "", `{"do":"fail"}`), host.Error)
	id := want(t, "waiting", refund(t, h, "a", "", `{"do":"ask"}`), host.Ask).ApprovalID
	want(t, "the first that passes", refund(t, h, "a", "", `{}`), host.Pass)
	if err := h.Approve(t.Context(), id); err != nil {
		t.Fatal(err)
	}
	if d := want(t, "approved, but over the limit", refund(t, h, "a", "", `{"do":"ask"}`), host.Block); d.Guard != "rate_limit" {
		t.Errorf("blocked by %s", d.Guard)
	}
}

func TestACallWaitingOnTheApproverHoldsNoShareOfTheLimit(t *testing.T) {
	var h *host.Host
	overtake := true
	h = load(t, chain(host.StageToolCall, oneAnHour, `ask;when={"/tool/arguments/do"="ask"}`), host.WithApprover(func(context.Context, host.Approval) (bool, error) {
		if overtake {
			want(t, "meanwhile", refund(t, h, "a", "", `{}`), host.Pass)
		}
		return true, nil
	}))
	want(t, "overtaken", refund(t, h, "a", "", `{"do":"ask"}`), host.Block)
	overtake = false
	want(t, "approved", refund(t, h, "b", "", `{"do":"ask"}`), host.Pass)
	want(t, "the approved call was counted", refund(t, h, "b", "", `{}`), host.Block)
}
