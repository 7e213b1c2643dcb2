package clients_test

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/guardrail/guardrail/host"
	_ "github.com/guardrail/guardrail/host/sqlite"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
)

const (
	askRefunds = "[[input]]\nguard = 'pii'\naction = 'redact'\nrestore = true\n[[tool_call]]\nguard = 'tools'\nconfig.ask = ['refund']\n"
	wish       = "Refund grace@acme-mail.com"
)

// rewording returns a model that never makes the same call twice.
func rewording() *llmtest.Model {
	var tries atomic.Int32
	return &llmtest.Model{Answer: func(body string) llmtest.Turn {
		if strings.Contains(body, "it is paid") {
			return llmtest.Turn{Text: "Done."}
		}
		n := tries.Add(1)
		return llmtest.Turn{
			Thinking: fmt.Sprint("thought ", n), Text: filler,
			Tool: "refund", Arguments: fmt.Sprintf(`{"to":%q,"wording":%d}`, maskPattern.FindString(body), n),
		}
	}}
}

// reviewed returns a policy with a store of its own, and a host from which a person sees that store.
func reviewed(t *testing.T, policy string) (string, *host.Host) {
	store := fmt.Sprintf("store.url = 'sqlite:%s/state.db'\n", t.TempDir())
	return store + policy, hosttest.Load(t, store+policy, nil)
}

// waitingOn makes a request that must wait, and returns the one approval that does.
func waitingOn(t *testing.T, s session, desk *host.Host) host.Approval {
	t.Helper()
	out, err := s.step(t.Context())
	pending, _ := desk.Approvals(t.Context())
	if err == nil || out.callID != "" || len(pending) != 1 {
		t.Fatalf("got %+v, %v, with %d approvals", out, err, len(pending))
	}
	if !strings.Contains(t.Name(), "transport") && !strings.Contains(explained(err), pending[0].ID) {
		t.Fatalf("%s does not name %s", explained(err), pending[0].ID)
	}
	return pending[0]
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheApprovedReplyIsDeliveredOnceWithoutAskingTheModelAgain(t *testing.T) {
	const first = `{"to":"grace@acme-mail.com","wording":1}`
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		policy, desk := reviewed(t, askRefunds)
		model := rewording()
		s := open(policy, "", model)
		s.say(wish)
		approval := waitingOn(t, s, desk)
		for range 2 {
			if again := waitingOn(t, s, desk); again.ID != approval.ID || !strings.Contains(string(again.Subject), "grace@") {
				t.Fatalf("a retry waits on %+v", again)
			}
		}
		must(t, desk.Approve(t.Context(), approval.ID))
		out, err := s.step(t.Context())
		must(t, err)
		if out.arguments != first || out.text != filler || out.thinking != "thought 1" || len(model.Requests()) != 1 {
			t.Fatalf("got %+v after %d requests", out, len(model.Requests()))
		}
		s.answer(out.callID, "it is paid")
		if out, err = s.step(t.Context()); err != nil || out.text != "Done." {
			t.Fatalf("the next turn gave %+v, %v", out, err)
		}
	})
}

func TestARejectedReplyIsRefusedWithoutAskingTheModelOrAPersonAgain(t *testing.T) {
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		policy, desk := reviewed(t, askRefunds)
		model := rewording()
		s := open(policy, "", model)
		s.say(wish)
		must(t, desk.Reject(t.Context(), waitingOn(t, s, desk).ID))
		for range 2 {
			_, err := s.step(t.Context())
			pending, _ := desk.Approvals(t.Context())
			if !strings.Contains(explained(err), "approval was refused") || len(pending) != 0 || len(model.Requests()) != 1 {
				t.Fatalf("got %v, with %d approvals after %d requests", err, len(pending), len(model.Requests()))
			}
		}
	})
}

func TestOfRacingRequestsOneWaitsAndOneGetsTheApprovedReply(t *testing.T) {
	for way, connect := range ways {
		for format, begin := range sessions {
			t.Run(way+"/"+format, func(t *testing.T) {
				policy, desk := reviewed(t, askRefunds)
				s := connect(t, policy, rewording())
				s.stream = true
				race := func() (delivered []string) {
					var all sync.WaitGroup
					var mu sync.Mutex
					for range 8 {
						all.Go(func() {
							one := begin(s)
							one.say(wish)
							out, err := one.step(t.Context())
							mu.Lock()
							defer mu.Unlock()
							if err == nil {
								delivered = append(delivered, out.arguments)
							}
						})
					}
					all.Wait()
					return delivered
				}
				early := race()
				pending, _ := desk.Approvals(t.Context())
				if early != nil || len(pending) != 1 {
					t.Fatalf("%q was delivered, and %d approvals wait", early, len(pending))
				}
				must(t, desk.Approve(t.Context(), pending[0].ID))
				delivered := race()
				left, _ := desk.Approvals(t.Context())
				subject := strings.ReplaceAll(string(pending[0].Subject), `\`, "")
				if len(delivered) != 1 || !strings.Contains(subject, delivered[0]) || len(left) > 1 {
					t.Errorf("%q was delivered for %s, and %d approvals wait", delivered, subject, len(left))
				}
			})
		}
	}
}

func TestAStreamThatIsStoppedAtItsReasoningIsKeptWhole(t *testing.T) {
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		policy, desk := reviewed(t, "[[output]]\nguard = 'keywords'\naction = 'ask'\nconfig.words = ['thought']")
		model := rewording()
		s := open(policy, "", model)
		s.say(wish)
		must(t, desk.Approve(t.Context(), waitingOn(t, s, desk).ID))
		out, err := s.step(t.Context())
		if err != nil || out.thinking != "thought 1" || !strings.Contains(out.arguments, `"wording":1`) || len(model.Requests()) != 1 {
			t.Fatalf("got %+v, %v after %d requests", out, err, len(model.Requests()))
		}
	})
}
