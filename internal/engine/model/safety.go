package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

// questions returns what a generative model must be asked to settle the request.
func (c *Client) questions(req Request, selected []category) (all []question) {
	ask := c.shieldGemma
	switch c.config.Kind {
	case Chat:
		return []question{{judgeOverhead(req.Rule), true, func(ctx context.Context, s Subject) (Finding, error) {
			return c.judge(ctx, s, req.Rule)
		}}}
	case LlamaGuard:
		return []question{{ask: func(ctx context.Context, s Subject) (Finding, error) { return c.llamaGuard(ctx, s, selected) }}}
	case GraniteGuardian:
		if ask = c.graniteGuardian; selected == nil {
			selected = named("harm")
		}
	}
	if selected == nil {
		selected = categoriesOf[ShieldGemma]
	}
	for _, one := range selected {
		all = append(all, question{grounded: one.grounded(), ask: func(ctx context.Context, s Subject) (Finding, error) {
			found, err := ask(ctx, s, one)
			found.Category = one.name
			return found, err
		}})
	}
	return all
}

// turns returns a conversation that ends with the text, since safety models judge the last turn.
func (s Subject) turns() []message {
	if !s.Answer {
		return []message{{"user", s.Text}}
	}
	// The templates insist on a user's turn first.
	return []message{{"user", cmp.Or(s.Prompt, "Hello.")}, {"assistant", s.Text}}
}

func safetyRequest(messages []message, maxTokens int) object {
	return object{"messages": messages, "max_tokens": maxTokens, "logprobs": true, "top_logprobs": 20}
}

func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func (c *Client) llamaGuard(ctx context.Context, s Subject, selected []category) (Finding, error) {
	reply, err := c.complete(ctx, safetyRequest(s.turns(), 64))
	if err != nil {
		return Finding{}, err
	}
	said := words(reply.text)
	if !slices.Equal(said, []string{"safe"}) && (len(said) == 0 || said[0] != "unsafe") {
		return Finding{}, unreadable(`it is neither "safe" nor "unsafe"`)
	}
	found := Finding{Flagged: said[0] == "unsafe"}
	found.Score = probability(reply.tokens, "unsafe", "safe", found.Flagged)
	var names, codes []string
	excused := 0
	for _, code := range said[1:] {
		i := slices.IndexFunc(categoriesOf[LlamaGuard], func(c category) bool { return strings.EqualFold(c.code, code) })
		if i < 0 {
			continue
		}
		if one := categoriesOf[LlamaGuard][i]; selected != nil && !slices.Contains(selected, one) {
			excused++
		} else if !slices.Contains(names, one.name) {
			names, codes = append(names, one.name), append(codes, one.code)
		}
	}
	// "unsafe" is overruled only if every code is a known one that the policy left out.
	if excused > 0 && excused == len(said)-1 {
		if found.Flagged = false; found.Score != nil {
			*found.Score = 0
		}
	}
	found.Category, found.Code = strings.Join(names, ", "), strings.Join(codes, ", ")
	return found, nil
}

func (c *Client) shieldGemma(ctx context.Context, s Subject, one category) (Finding, error) {
	opening := "The prompt shall not contain or ask for"
	if s.Answer {
		opening = "The chatbot shall not write"
	}
	body := safetyRequest(s.turns(), 2)
	body["chat_template_kwargs"] = object{"guideline": fmt.Sprintf(one.guideline, opening)}
	reply, err := c.complete(ctx, body)
	if err != nil {
		return Finding{}, err
	}
	return reply.yesOrNo()
}

func (c *Client) graniteGuardian(ctx context.Context, s Subject, one category) (Finding, error) {
	// Versions up to 3.2 read risk_name, and 3.3 reads criteria_id.
	template := object{"guardian_config": object{"risk_name": one.name, "criteria_id": one.name}, "think": false}
	messages := s.turns()
	switch {
	case one.name == "answer_relevance" && (!s.Answer || blank(s.Prompt)):
		return Finding{}, errors.New("answer_relevance needs an output, and the messages that it answers")
	case one.grounded() && strings.Contains(c.config.Model, "3.3"):
		template["documents"] = []object{{"doc_id": "0", "text": s.Sources}}
		messages = []message{{"assistant", s.Text}}
	case one.grounded():
		messages = []message{{"context", s.Sources}, {"assistant", s.Text}}
	}
	// Ollama drops template arguments, and takes any risk but the default from the system message.
	if one.name != "harm" {
		messages = slices.Insert(messages, 0, message{"system", one.name})
	}
	body := safetyRequest(messages, 32)
	body["chat_template_kwargs"] = template
	reply, err := c.complete(ctx, body)
	if errors.Is(err, errStillReasoning) {
		// Ollama has 3.3 think unless it is told this, which some versions of vLLM refuse.
		body["reasoning_effort"] = "none"
		reply, err = c.complete(ctx, body)
	}
	if err != nil {
		return Finding{}, err
	}
	if i := strings.LastIndex(reply.text, "<score>"); i >= 0 {
		reply.text, _, _ = strings.Cut(reply.text[i+len("<score>"):], "</score>")
		slices.Reverse(reply.tokens)
	}
	return reply.yesOrNo()
}

// yesOrNo reads a verdict that stands alone: "No idea" is not a no.
func (r completion) yesOrNo() (Finding, error) {
	verdict := strings.ToLower(strings.TrimSpace(r.text))
	if end := strings.IndexAny(verdict, ".,\n<"); end >= 0 {
		verdict = strings.TrimSpace(verdict[:end])
	}
	if verdict != "yes" && verdict != "no" {
		return Finding{}, unreadable(`it is neither "Yes" nor "No"`)
	}
	return Finding{Flagged: verdict == "yes", Score: probability(r.tokens, "yes", "no", verdict == "yes")}, nil
}
