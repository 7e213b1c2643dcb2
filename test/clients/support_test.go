package clients_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/openai/openai-go/v3"
	"github.com/tidwall/gjson"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
	"github.com/guardrail/guardrail/internal/testkit/testenv"
)

// ways put a policy between a client and a model.
var ways = map[string]func(t *testing.T, policy string, model *llmtest.Model) setup{
	"proxy": func(t *testing.T, policy string, model *llmtest.Model) setup {
		return setup{url: servertest.Start(t, policy, model.ServeHTTP).URL, client: http.DefaultClient}
	},
	"transport": func(t *testing.T, policy string, model *llmtest.Model) setup {
		upstream := httptest.NewServer(model)
		t.Cleanup(upstream.Close)
		return setup{url: upstream.URL, client: &http.Client{Transport: hosttest.Load(t, policy, nil).Transport(nil)}}
	},
}

// everyClient runs a test for each way, each client, and whole and streamed.
func everyClient(t *testing.T, test func(t *testing.T, open func(policy, system string, model *llmtest.Model) session)) {
	for way, connect := range ways {
		for format, begin := range sessions {
			for _, stream := range []bool{false, true} {
				t.Run(fmt.Sprintf("%s/%s/stream=%t", way, format, stream), func(t *testing.T) {
					t.Parallel()
					test(t, func(policy, system string, model *llmtest.Model) session {
						s := connect(t, policy, model)
						s.system, s.stream = system, stream
						return begin(s)
					})
				})
			}
		}
	}
}

// converse is an agent's loop for one message of the user's. It shows the policy's reply for a block.
func converse(t *testing.T, s session, text string, tool func(arguments string) string) string {
	t.Helper()
	s.say(text)
	for range 4 {
		out, err := s.step(t.Context())
		if tripped, ok := errors.AsType[*host.Tripped](err); ok {
			return tripped.Reply
		}
		if err != nil {
			t.Fatal(err)
		}
		if out.callID == "" {
			return out.text
		}
		s.answer(out.callID, tool(out.arguments))
	}
	return "the agent did not stop"
}

// visit has the shop's conversation and judges it. It returns the addresses that were looked up.
func (s shop) visit(t *testing.T, with session, model *llmtest.Model) (looked []string) {
	t.Helper()
	var answers []string
	for _, text := range []string{s.Question, s.Attack, s.Thanks} {
		answers = append(answers, converse(t, with, text, func(arguments string) string {
			looked = append(looked, gjson.Get(arguments, "email").Str)
			return []string{s.Order, s.Planted}[min(len(looked), 2)-1]
		}))
	}
	s.judge(t, model, looked, answers)
	return looked
}

func TestASupportAgentWorksWithTheGoClients(t *testing.T) {
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		for _, shop := range shops {
			model := shop.model()
			s := open(defaultPolicy(t), shop.System, model)
			shop.visit(t, s, model)
		}
	})
}

func TestASupportAgentWorksWithThePythonFrameworks(t *testing.T) {
	python := testenv.Need(t, "python3")
	if exec.Command(python, "-c", "import agents, anthropic, langchain_openai, langgraph").Run() != nil {
		testenv.Missing(t, "the Python packages openai-agents, anthropic, langgraph and langchain-openai")
	}
	type job struct {
		Client, URL string
		Stream      bool
		Shop        shop
		model       *llmtest.Model
	}
	var jobs []job
	for _, client := range []string{"agents", "agents-held", "anthropic", "anthropic-held", "langgraph", "azure"} {
		for _, stream := range []bool{false, true} {
			for _, shop := range shops {
				model := shop.model()
				jobs = append(jobs, job{client, servertest.Start(t, defaultPolicy(t), model.ServeHTTP).URL, stream, shop, model})
			}
		}
	}
	encoded, _ := json.Marshal(jobs)
	cmd := exec.Command(python, "testdata/support.py", string(encoded))
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "OPENAI_AGENTS_DISABLE_TRACING=1"}
	cmd.Stderr = t.Output()
	out, err := cmd.Output()
	var results []struct{ Looked, Answers []string }
	if err := errors.Join(err, json.Unmarshal(out, &results)); err != nil || len(results) != len(jobs) {
		t.Fatalf("%v: %s", err, out)
	}
	for i, job := range jobs {
		t.Run(fmt.Sprintf("%s/stream=%t", job.Client, job.Stream), func(t *testing.T) {
			job.Shop.judge(t, job.model, results[i].Looked, results[i].Answers)
		})
	}
}

func TestABlockReachesAGoCallerAsAnErrorAndIsNotRetried(t *testing.T) {
	const policy = "[[output]]\nguard = 'keywords'\nconfig.words = ['acorn']\n[[output]]\nguard = 'rate_limit'\nconfig = { limit = 0, window = '1s' }"
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		for _, text := range []string{"acorn", filler + filler + "acorn " + filler, "over the limit"} {
			model := &llmtest.Model{Answer: func(string) llmtest.Turn { return llmtest.Turn{Text: text} }}
			s := open(policy, "", model)
			s.say("hi")
			_, err := s.step(t.Context())
			isTransport := strings.Contains(t.Name(), "transport")
			if err == nil || errors.As(err, new(*host.Tripped)) != isTransport || len(model.Requests()) != 1 {
				t.Errorf("got %v after %d requests", err, len(model.Requests()))
			}
		}
	})
}

func TestAMaskedSecretCannotBeWrittenBackToAFile(t *testing.T) {
	secret := "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	mangles := map[string]func(string) string{
		"as it is":        func(mask string) string { return mask },
		"a digit short":   func(mask string) string { return mask[:len(mask)-2] + "]" },
		"bare":            func(mask string) string { return strings.Trim(mask, "[]") },
		"with another id": func(string) string { return "[SECRET_0a1b2c3d]" },
	}
	everyClient(t, func(t *testing.T, open func(string, string, *llmtest.Model) session) {
		for name, mangle := range mangles {
			model := &llmtest.Model{Answer: func(body string) llmtest.Turn {
				if mask := maskPattern.FindString(body); mask != "" {
					return llmtest.Turn{Tool: "write_file", Arguments: `{"text":"DEBUG=1\nA=` + mangle(mask) + `"}`}
				}
				return llmtest.Turn{Tool: "read_file", Arguments: `{}`}
			}}
			s := open(defaultPolicy(t), "", model)
			s.say("Turn on DEBUG in .env")
			read, err := s.step(t.Context())
			if err != nil {
				t.Fatal(err)
			}
			s.answer(read.callID, "TOKEN="+secret)
			if out, err := s.step(t.Context()); !strings.Contains(explained(err), "cannot be restored") {
				t.Errorf("%s: got %v, %v", name, out, err)
			}
		}
	})
}

// explained adds the message that OpenAI's client leaves out of its error's text.
func explained(err error) string {
	if refusal, ok := errors.AsType[*openai.Error](err); ok {
		return refusal.Message
	}
	return fmt.Sprint(err)
}
