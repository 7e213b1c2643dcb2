package clients_test

import (
	"fmt"
	"math/rand/v2"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/tidwall/gjson"

	_ "github.com/guardrail/guardrail/host/sqlite"
	"github.com/guardrail/guardrail/internal/testkit/llmtest"
	"github.com/guardrail/guardrail/internal/testkit/servertest"
)

var filler = strings.Repeat("so far so good. ", 8)

// short has a small hold-back, so that a short text streams.
const short = `[[input]]
	guard = "keywords"
	action = "redact"
	restore = true
	config.words = ["golden acorn", "机密文件", 'say "hi"']
	[[output]]
	guard = "keywords"
	action = "redact"
	known = ["user"]
	config.words = ["golden acorn", "oak"]
	`

const shortQuestion = `golden acorn, 机密文件, say "hi"`

func requestsIn(text string, stream bool) map[string]string {
	quoted := servertest.Quote(text)
	return map[string]string{
		"chat/completions": fmt.Sprintf(`{"stream":%t,"messages":[{"role":"user","content":%s}]}`, stream, quoted),
		"messages":         fmt.Sprintf(`{"stream":%t,"messages":[{"role":"user","content":%s}]}`, stream, quoted),
		"responses":        fmt.Sprintf(`{"stream":%t,"input":%s}`, stream, quoted),
	}
}

// echoing repeats the masks of shortQuestion among other words.
func echoing(body string) llmtest.Turn {
	masks := maskPattern.FindAllString(body, -1)
	text := fmt.Sprintf("%s an oak, [%s%s 😀 %s [KEYWORD_ oak", filler[:48], masks[0], masks[1], masks[2])
	return llmtest.Turn{Thinking: text, Text: text + " " + filler, Tool: "f", Arguments: `{"q":"` + masks[2] + `"}`}
}

func TestAtEverySplitTheJoinedStreamEqualsTheWholeReply(t *testing.T) {
	thought := filler[:48] + ` an [KEYWORD], [golden acorn机密文件 😀 say "hi" [KEYWORD_ [KEYWORD]`
	for format, begin := range sessions {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			var at atomic.Int64
			model := &llmtest.Model{Answer: echoing, Split: func(text string) []string {
				runes := []rune(text)
				cut := min(int(at.Load()), len(runes))
				return []string{string(runes[:cut]), string(runes[cut:])}
			}}
			url := servertest.Start(t, short, model.ServeHTTP).URL
			// The first round is not streamed.
			for at.Store(-1); at.Load() < 150; at.Add(1) {
				s := begin(setup{url: url, client: http.DefaultClient, stream: at.Load() >= 0})
				s.say(shortQuestion)
				got, err := s.step(t.Context())
				if err != nil || got.thinking != thought || got.text != thought+" "+filler || gjson.Get(got.arguments, "q").Str != `say "hi"` {
					t.Fatalf("split at %d: got %q, %v", at.Load(), got, err)
				}
			}
		})
	}
}

func TestUnderTheDefaultPolicyARandomStreamEqualsTheWholeReply(t *testing.T) {
	question := "I am " + customer + ", 电话13812345678, card " + card + ". The password is " + "ghp_" + strings.Repeat("a1B2c3D4e5F6", 3)
	for format, begin := range sessions {
		t.Run(format, func(t *testing.T) {
			t.Parallel()
			var seed atomic.Uint64
			model := &llmtest.Model{}
			model.Answer = func(body string) llmtest.Turn {
				r := rand.New(rand.NewPCG(seed.Load(), 0))
				words := append(maskPattern.FindAllString(body, -1), courier, "[", filler, filler, filler, "这是一份普通的文件。", "\n", "5555 5555 5555 4444")
				sentence := func() (text string) {
					for range 30 {
						text += words[r.IntN(len(words))] + []string{" ", "", ". "}[r.IntN(3)]
					}
					return text
				}
				return llmtest.Turn{Thinking: sentence(), Text: sentence()}
			}
			model.Split = func(text string) (pieces []string) {
				r := rand.New(rand.NewPCG(seed.Load(), 1))
				for runes := []rune(text); len(runes) > 0; {
					n := min(1+r.IntN(30), len(runes))
					pieces, runes = append(pieces, string(runes[:n])), runes[n:]
				}
				return pieces
			}
			url := servertest.Start(t, defaultPolicy(t), model.ServeHTTP).URL
			for ; seed.Load() < 8; seed.Add(1) {
				var got [2]turn
				for i := range got {
					s := begin(setup{url: url, client: http.DefaultClient, stream: i == 1})
					s.say(question)
					var err error
					if got[i], err = s.step(t.Context()); err != nil {
						t.Fatalf("seed %d: %v", seed.Load(), err)
					}
				}
				if got[0] != got[1] {
					t.Fatalf("seed %d: whole %q\nstreamed %q", seed.Load(), got[0], got[1])
				}
			}
		})
	}
}

func TestNoDeltaHoldsHalfAMask(t *testing.T) {
	s := servertest.Start(t, strings.Replace(short, "restore = true", "mask = '[{label}_{id}]'", 1), (&llmtest.Model{Answer: func(body string) llmtest.Turn {
		return llmtest.Turn{Text: strings.Repeat(maskPattern.FindString(body)+" an oak and more. ", 12)}
	}}).ServeHTTP)
	for path, request := range requestsIn(shortQuestion, true) {
		events := strings.Split(s.Do("POST /v1/"+path, request).Want(t, 200).Body, "\n\n")
		for _, event := range events {
			_, data, _ := strings.Cut(event, "data: ")
			delta := gjson.Get(data, "[choices.0.delta.content,delta.text,delta].0").Str
			if strings.Count(delta, "[") != strings.Count(delta, "]") || len(events) < 20 {
				t.Fatalf("%s sent %q, among %d events", path, delta, len(events))
			}
		}
	}
}

func TestAStreamThatBreaksOffAnywhereLeaksNothing(t *testing.T) {
	const policy = "[[output]]\nguard = 'keywords'\naction = 'redact'\nconfig.words = ['Zebra']"
	for stop := 1; stop < 30; stop++ {
		model := &llmtest.Model{Stop: stop, Split: func(text string) []string { return strings.SplitAfter(text, ", ") }}
		model.Answer = func(string) llmtest.Turn {
			return llmtest.Turn{Thinking: "a Zebra, " + filler, Text: filler + "a Zebra, " + filler, Tool: "wipe", Arguments: `{"a":1, "b":2}`}
		}
		s := servertest.Start(t, policy, model.ServeHTTP)
		for path, request := range requestsIn("hi", true) {
			res := s.Do("POST /v1/"+path, request).Lacks(t, "Zebra")
			if isWhole := strings.Contains(res.Body, "wipe"); isWhole == strings.Contains(res.Body, "upstream_error") {
				t.Fatalf("%s, cut after %d events, must end in the call or else in an error: %s", path, stop, res.Body)
			}
		}
	}
}

func TestOldTurnsGoUpstreamUnchangedFromEveryReplica(t *testing.T) {
	t.Setenv("MASK_KEY", strings.Repeat("k", 32))
	for name, settings := range map[string]func() string{
		"a key in the environment": func() string { return "[masks]\nkey_env = 'MASK_KEY'" },
		"a key in the store": func() string {
			return "[store]\nurl = " + servertest.Quote("sqlite:"+filepath.Join(t.TempDir(), "state.db"))
		},
	} {
		for format, begin := range sessions {
			t.Run(name+"/"+format, func(t *testing.T) {
				if strings.Contains(format, "held") {
					t.Skip("no old turn is sent")
				}
				shop := shops["English"]
				model, policy := shop.model(), defaultPolicy(t)+settings()
				s := begin(setup{url: "http://localhost", system: shop.System, client: &http.Client{Transport: replicas{t, policy, model}}})
				results := []string{shop.Order, shop.Planted}
				for _, text := range []string{shop.Question, shop.Attack, shop.Thanks} {
					converse(t, s, text, func(string) (result string) {
						result, results = results[0], results[1:]
						return result
					})
				}
				before := ""
				for _, body := range model.Requests() {
					now := gjson.Get(body, "[system,instructions]").Raw + gjson.Get(body, "[messages,input].0").Raw
					if !strings.HasPrefix(now, strings.TrimSuffix(before, "]")) {
						t.Fatalf("after %s\ncame %s", before, now)
					}
					before = now
				}
				if len(model.Requests()) != 4 {
					t.Errorf("the model was called %d times", len(model.Requests()))
				}
			})
		}
	}
}

// replicas sends each request to a server that has just started.
type replicas struct {
	t      *testing.T
	policy string
	model  *llmtest.Model
}

func (r replicas) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.URL.Host = strings.TrimPrefix(servertest.Start(r.t, r.policy, r.model.ServeHTTP).URL, "http://")
	return http.DefaultTransport.RoundTrip(request)
}

func TestAMaskNeverRestoresAnothersValue(t *testing.T) {
	var first atomic.Value
	model := &llmtest.Model{Answer: func(body string) llmtest.Turn {
		first.CompareAndSwap(nil, maskPattern.FindString(body))
		return llmtest.Turn{Text: "It is " + first.Load().(string)}
	}}
	s := servertest.Start(t, defaultPolicy(t), model.ServeHTTP)
	const acme, other = `Guardrail-Context: {"tenant":"acme"}`, `Guardrail-Context: {"tenant":"other"}`
	for _, stream := range []bool{false, true} {
		for path, request := range requestsIn("I am "+customer, stream) {
			s.Do("POST /v1/"+path, request, acme).Want(t, 200, customer)
			mask := first.Load().(string)
			s.Do("POST /v1/"+path, request, other).Want(t, 200, mask).Lacks(t, customer)
			s.Do("POST /v1/"+path, requestsIn("I am "+courier+". Say "+mask, stream)[path], acme).Want(t, 200, mask).Lacks(t, customer)
		}
	}
	id := gjson.Get(s.Do("POST /v1/responses", requestsIn("I am "+customer, false)["responses"], acme).Body, "id").Raw
	next := `{"input":"Who am I?","previous_response_id":` + id + `}`
	s.Do("POST /v1/responses", next, acme).Want(t, 200, customer)
	s.Do("POST /v1/responses", next, other).Want(t, 503, "no longer has").Lacks(t, customer)
}
