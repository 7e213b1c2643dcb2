package chain

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/guest"
	"github.com/guardrail/guardrail/internal/engine/model"
	"github.com/guardrail/guardrail/internal/engine/optin"
	"github.com/guardrail/guardrail/internal/engine/policy"
	"github.com/guardrail/guardrail/internal/engine/transcript"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// openModels leaves out a model that none of the picked guards may ask, since its weights would take long to read.
func openModels(ctx context.Context, p *policy.Policy, only func(*policy.Guard) bool) (map[string]*model.Client, error) {
	clients := map[string]*model.Client{}
	for _, name := range slices.Sorted(maps.Keys(p.Models)) {
		mayAsk := func(g *policy.Guard) bool { return only(g) && slices.Contains(g.Grant, policy.GrantModel+name) }
		if only != nil && !slices.ContainsFunc(p.Guards, mayAsk) {
			continue
		}
		client, err := openModel(ctx, p.Models[name])
		if err != nil {
			return nil, fmt.Errorf("%s: [models.%s]: %w", p.Files[0], name, err)
		}
		clients[name] = client
	}
	return clients, nil
}

func openModel(ctx context.Context, config policy.Model) (*model.Client, error) {
	switch {
	case !config.InProcess():
		return model.New(config), nil
	case optin.Models == nil:
		return nil, errors.New("this program does not link models that run in process; " + optin.Hint("models"))
	}
	local, err := optin.Models(ctx, config)
	if err != nil {
		return nil, err
	}
	return model.NewLocal(config, local), nil
}

// Model implements guest.Services.
func (s *services) Model(c *guest.Call, name string, request []byte) ([]byte, error) {
	client := s.check.loaded.models[name]
	// A guard chooses the name, and could fill it with checked text.
	if client == nil {
		return nil, errors.New("asked for a model that the policy does not declare")
	}
	if !slices.Contains(s.guard.Grant, policy.GrantModel+name) {
		return nil, fmt.Errorf(`asked for the model %s without grant = ["model:%[1]s"]`, name)
	}
	reply, err := s.askModel(c, client, request)
	if err != nil {
		return nil, fmt.Errorf("model %s: %w", name, err)
	}
	return reply, nil
}

func (s *services) askModel(c *guest.Call, client *model.Client, request []byte) ([]byte, error) {
	req, err := model.ParseRequest(request)
	if err != nil {
		return nil, err
	}
	if c.Request == nil {
		return []byte("{}"), client.Prepare(req)
	}
	subject := model.Subject{Answer: c.Request.Stage == abi.Output, Prompt: req.Prompt}
	switch {
	case req.Text != nil:
		subject.Text = *req.Text
	case req.Scope == "last":
		subject.Text = c.Request.Text(view.Last).String
	default:
		subject.Text = c.Text().String
	}
	if !fromModel(c.Request.Stage) {
		subject.Memory = model.Memory{Table: &s.check.host.memo, Stem: s.guard.sum.Then(s.check.exchange.tenantSum()).Then(client.Sum())}
	}
	if client.ReadsPrompt() {
		if err := addBackground(c, &subject, client.SourcesFor(req)); err != nil {
			return nil, err
		}
	}
	reply, err := s.askConcealed(c.Context, client, req, subject)
	if err != nil {
		return nil, err
	}
	return json.Marshal(reply)
}

// addBackground adds what a model needs beside the text: the tool's name, the user's prompt and the sources.
func addBackground(c *guest.Call, s *model.Subject, sources string) (err error) {
	s.Tool = c.Request.ToolName()
	if s.Tool != "" {
		c.Reads |= view.ReadsEnvelope
	}
	if s.Answer && s.Prompt == "" {
		prompts := entryTexts(c, transcript.Input, transcript.User)
		if len(prompts) > 0 {
			s.Prompt = prompts[len(prompts)-1]
		}
	}
	if sources != "" {
		c.Reads |= view.ReadsMore
		s.Sources, err = readSources(c, sources)
	}
	return err
}

// entryTexts returns the texts of the transcript's entries of one kind by one author.
func entryTexts(c *guest.Call, kind transcript.Kind, author transcript.Author) (texts []string) {
	t := c.Request.History
	if t == nil {
		return nil
	}
	for i, e := range t.Entries {
		if e.Kind == kind && e.Author == author {
			texts = append(texts, t.PlainText(i))
		}
	}
	return texts
}

func readSources(c *guest.Call, pointer string) (string, error) {
	auto := pointer == model.AutoSources
	if auto {
		pointer = "/context/deps/sources"
	}
	value, err := c.Lookup(pointer)
	var texts []string
	switch kind := value.Kind(); {
	case err != nil:
	case kind == abi.Array:
		for i := range value.Count() {
			texts = append(texts, string(value.At("/"+strconv.Itoa(i)).Bytes()))
		}
	case kind > abi.Null:
		texts = []string{string(value.Bytes())}
	case auto:
		texts = entryTexts(c, transcript.ToolResult, transcript.Tool)
	}
	joined := strings.Join(texts, "\n\n")
	switch {
	case err != nil || strings.TrimSpace(joined) != "":
		return joined, err
	case auto:
		return "", errors.New("the request has no sources: put them in context.deps.sources, or send the messages with their tool results")
	}
	return "", errors.New(`the request has no sources where "sources" points`)
}
