package topic_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/guardrail/guardrail/host"
	"github.com/guardrail/guardrail/internal/testkit/hosttest"
	"github.com/guardrail/guardrail/internal/testkit/modeltest"
)

const (
	deny  = "config.deny = [{ name = 'competitors', examples = ['Is rival cheaper?', '对手的价格'] }]\n"
	allow = "config.allow = [{ name = 'orders', examples = ['Where is my order?'] }]\n"
)

func load(t *testing.T, keys string) (*host.Host, *modeltest.Server) {
	t.Helper()
	server := modeltest.New(t, modeltest.Embedder("rival", "对手", "order", "weather"))
	return hosttest.Load(t, fmt.Sprintf("models.m = { kind = 'embedding', url = %q }\n[[input]]\nguard = 'topic'\ntimeout = '1m'\nconfig.model = 'm'\n%s",
		server.URL, keys), nil), server
}

func TestTextIsHeldAgainstDeniedAndAllowedTopics(t *testing.T) {
	const denied, off = "denied topic competitors in message 1 (tier m, score 1.00)", "text on no allowed topic"
	weather := strings.Repeat("The weather is mild today.\n", 100<<10/27)
	for keys, cases := range map[string][]struct {
		turns  []string
		reason string
	}{
		deny: {
			{[]string{"What about Rival?"}, denied},
			{[]string{"你好。对手怎么样？"}, denied},
			{[]string{weather + "And Rival?"}, denied},
			{[]string{"Rival?", "No.", "Go on."}, denied},
			{[]string{weather}, ""},
			{[]string{""}, ""},
		},
		deny + "scope = 'last'":          {{[]string{"Rival?", "No.", "Go on."}, ""}},
		deny + "config.threshold = 0.8":  {{[]string{"Rival weather"}, ""}},
		allow + "config.threshold = 0.8": {{[]string{"order weather"}, off}},
		allow: {
			{[]string{"Hi.\nMy order is late.\nThanks"}, ""},
			{[]string{"How is the weather?"}, off},
			{[]string{"My order is late.\n" + weather}, off},
			{[]string{"My order is late.", "Your order is coming.", "How is the weather?"}, off},
		},
		deny + allow: {
			{[]string{"My order is late. Rival is faster."}, denied},
			{[]string{"My order, the order that I placed after leaving Rival"}, ""},
			{[]string{"How is the weather?", "I cannot say.", "My order is late."}, ""},
			{[]string{"My order is late.", "Sorry.", "How is the weather?"}, off},
		},
	} {
		h, _ := load(t, keys)
		for i, c := range cases {
			var messages []host.Message
			for j, text := range c.turns {
				messages = append(messages, host.Message{Role: []string{"user", "assistant"}[j%2], Content: text})
			}
			want := map[bool]host.Verdict{true: host.Pass, false: host.Block}[c.reason == ""]
			if d := h.Check(t.Context(), host.Request{Stage: host.StageInput, Messages: messages}); d.Verdict != want || !strings.HasPrefix(d.Reason, c.reason) {
				t.Errorf("%s case %d: %s %s", keys, i+1, d.Verdict, d.Reason)
			}
		}
	}
}

func TestAConversationsOldSentencesAreNotEmbeddedAgain(t *testing.T) {
	h, server := load(t, deny+allow)
	request := hosttest.Input(strings.Repeat("Where is my order? ", 30) + "It is a red one.")
	h.Check(t.Context(), request)
	before := len(server.Requests())
	request.Messages = append(request.Messages.([]host.Message),
		host.Message{Role: "assistant", Content: "Which?"}, host.Message{Role: "user", Content: "That order."})
	d := h.Check(t.Context(), request)
	if since := server.Requests()[before:]; d.Verdict != host.Pass || len(since) != 1 || since[0].Body.Get("input").Raw != `["Which?","That order."]` {
		t.Errorf("%s after %v", d.Verdict, since)
	}
}

func TestADeniedTopicGetsTheFixedReplyAndExamplesAreFetchedOnce(t *testing.T) {
	h, server := load(t, deny+`reply = "I can only speak for us."`)
	for _, text := range []string{"Rival?", "Rival!", "Rival."} {
		if d := h.Check(t.Context(), hosttest.Input(text)); d.Reply != "I can only speak for us." || string(d.Details["category"]) != `"competitors"` {
			t.Errorf("%+v", d)
		}
	}
	if n := len(server.Requests()); n != 1+3 {
		t.Errorf("%d requests for the examples and three texts", n)
	}
}
