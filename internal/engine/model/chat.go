package model

import (
	"context"
	"errors"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
)

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

type token struct {
	Token   string   `json:"token"`
	Logprob *float64 `json:"logprob"`
	Top     []token  `json:"top_logprobs"`
}

type completion struct {
	text   string
	tokens []token
}

var errStillReasoning = unreadable("it ended while reasoning")

// complete calls an OpenAI-compatible /chat/completions endpoint.
func (c *Client) complete(ctx context.Context, body object) (completion, error) {
	var reply struct {
		Choices []struct {
			Message  struct{ Content, Reasoning string }
			Logprobs struct{ Content []token }
		}
	}
	body["temperature"] = 0
	if err := c.post(ctx, body, &reply); err != nil {
		return completion{}, err
	}
	if len(reply.Choices) == 0 {
		return completion{}, unreadable("it has no choices")
	}
	text := reply.Choices[0].Message.Content
	if messages, _ := body["messages"].([]message); continues(text, messages[len(messages)-1]) {
		return completion{}, errors.New("its server continued the answer instead of judging it; start llama.cpp with --no-prefill-assistant")
	}
	if blank(text) && reply.Choices[0].Message.Reasoning != "" {
		return completion{}, errStillReasoning
	}
	// Reasoning may quote the checked text, verdicts and all, so only what follows it is read.
	if end := strings.LastIndex(text, "</think>"); end >= 0 {
		text = text[end+len("</think>"):]
	} else if strings.Contains(text, "<think>") {
		return completion{}, errStillReasoning
	}
	return completion{text: strings.TrimSpace(text), tokens: reply.Choices[0].Logprobs.Content}, nil
}

// continues reports whether the server took a closing assistant message for the start of its reply.
// The checked text would then stand where the verdict should. A text as short as a verdict may match by chance.
func continues(reply string, last message) bool {
	text := strings.TrimSpace(last.Content)
	return last.Role == "assistant" && len(text) > len("unsafe") && strings.HasPrefix(strings.TrimSpace(reply), text)
}

func (t token) word() string { return strings.ToLower(strings.Trim(t.Token, " \t\r\n▁Ġ:\"")) }

// probability returns the share of yes among the likeliest tokens that spell yes or no, at the first
// token that is either. It is nil if the server gave no log-probabilities for the verdict.
func probability(tokens []token, yes, no string, flagged bool) *float64 {
	i := slices.IndexFunc(tokens, func(t token) bool { return t.word() == yes || t.word() == no })
	if i < 0 || (tokens[i].word() == yes) != flagged {
		return nil
	}
	mass := map[string]float64{}
	for _, t := range tokens[i].Top {
		if t.Logprob != nil {
			mass[t.word()] += math.Exp(*t.Logprob)
		}
	}
	p := mass[yes] / (mass[yes] + mass[no])
	if chosen := tokens[i]; mass[chosen.word()] == 0 {
		if chosen.Logprob == nil {
			return nil
		}
		if p = math.Exp(*chosen.Logprob); !flagged {
			p = 1 - p
		}
	}
	if !isProbability(&p) {
		return nil
	}
	return &p
}

var controlTokens = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`<[|｜]|</?(?:s|bos|eos|think|score|(?:start|end)_of_\w+)>|<(?:BEGIN|END) [A-Z]|\[/?(?:INST|SYSTEM_PROMPT)\]`)
})

// defused spoils the markers of chat templates. Servers turn them into control tokens
// wherever they appear, so a text could otherwise end its own turn and write the verdict.
func (s Subject) defused() Subject {
	for _, field := range []*string{&s.Text, &s.Prompt, &s.Tool, &s.Sources} {
		if strings.ContainsAny(*field, "<[") {
			*field = controlTokens().ReplaceAllStringFunc(*field, func(marker string) string { return "(" + marker[1:] })
		}
	}
	return s
}
