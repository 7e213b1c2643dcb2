// Package model puts a guard's questions to the models that a policy declares, on servers or in process.
//
// Its errors reach guards, callers and logs, so none holds an address, a key, checked text or a reply.
package model

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/guardrail/guardrail/internal/engine/memo"
	"github.com/guardrail/guardrail/internal/engine/suggest"
)

// The kinds of model.
const (
	Classifier      = "classifier"
	LlamaGuard      = "llama-guard"
	ShieldGemma     = "shieldgemma"
	GraniteGuardian = "granite-guardian"
	Moderation      = "moderation"
	Chat            = "chat"
	Embedding       = "embedding"
	Entities        = "entities"
)

type kind struct {
	endpoint string
	// tokens is the default context length, and reserved the part of it that the template and the answer take.
	tokens, reserved int
}

// Ollama cuts a prompt to 4,096 tokens by default, without saying so, whatever the model could read.
var kinds = map[string]kind{
	Classifier:      {"/predict", 512, 6},
	LlamaGuard:      {"/chat/completions", 4096, 512},
	ShieldGemma:     {"/chat/completions", 4096, 512},
	GraniteGuardian: {"/chat/completions", 4096, 512},
	Moderation:      {"/moderations", 4096, 0},
	Chat:            {"/chat/completions", 4096, 512},
	Embedding:       {"/embeddings", 256, 6},
	Entities:        {},
}

// Kinds lists the kinds in alphabetical order.
func Kinds() []string { return slices.Sorted(maps.Keys(kinds)) }

const (
	defaultTimeout = 30 * time.Second
	// maxTextBytes bounds the text of one call, and its sources.
	maxTextBytes = 4 << 20
	// minWindow keeps a window long enough to hold a sentence.
	minWindow = 100
)

// Config is a [models.NAME] table.
type Config struct {
	Kind, URL, Model, APIKey string
	// Label names a classifier's positive class.
	Label         string
	ContextTokens int
	Timeout       time.Duration
	// Options are added to the body of each request.
	Options map[string]any
	// Source and BF16 are for a model that runs in process.
	Source
	BF16 bool
}

// Check returns what is wrong with the config.
func (c Config) Check() error {
	_, known := kinds[c.Kind]
	switch {
	case c.Kind == "":
		return fmt.Errorf(`needs "kind": %s`, suggest.List(Kinds()))
	case !known:
		return suggest.Unknown("kind", c.Kind, Kinds())
	case c.Kind == Classifier && c.Label == "":
		return errors.New(`needs "label": the class that means a violation, such as "toxic" or "LABEL_1"`)
	case c.Kind != Classifier && c.Label != "":
		return errors.New(`"label" applies only to a classifier`)
	case c.InProcess():
		return c.checkLocal()
	case c.Kind == Entities:
		return errors.New(`needs "hub" or "path", since entities are found only in process`)
	case c.URL == "" && (c.Kind == Classifier || c.Kind == Embedding):
		return errors.New(`needs "url" for a server, or "hub" or "path" to run in process`)
	case c.Revision != "" || c.BF16:
		return errors.New(`"revision" and "precision" apply only to a model that runs in process`)
	}
	return c.checkServer()
}

func (c Config) checkServer() error {
	k := kinds[c.Kind]
	address, err := url.Parse(c.URL)
	switch {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return errors.New(`needs "url": the server's address, beginning with http:// or https://`)
	case address.User != nil:
		return errors.New(`"url" holds a user name or password; name the key's variable in "api_key_env"`)
	case strings.ContainsFunc(c.APIKey, func(r rune) bool { return r < ' ' || r > '~' }):
		return errors.New(`the variable that "api_key_env" names holds a character that no key has`)
	case c.ContextTokens != 0 && c.ContextTokens < 2*k.reserved+minWindow:
		return fmt.Errorf(`"context_tokens" must be at least %d for this kind`, 2*k.reserved+minWindow)
	}
	for _, key := range []string{"model", "messages", "input", "inputs", "stream", "truncate"} {
		if c.Options[key] != nil {
			return fmt.Errorf(`"options" cannot set %q`, key)
		}
	}
	return nil
}

// Client talks to one model. It is safe for concurrent use.
type Client struct {
	config   Config
	endpoint string
	// room is how many bytes of text fit in one request. No tokenizer makes more than a token of a
	// byte, so this holds for Chinese, code and emoji alike, where an average per token would not.
	room     int
	http     *http.Client
	examples exampleCache
	// local is nil for a model on a server.
	local Local
	sum   memo.Sum
}

// New returns a client for a config that has passed Check. It does not contact the server.
func New(config Config) *Client {
	k := kinds[config.Kind]
	config.Timeout = cmp.Or(config.Timeout, defaultTimeout)
	settings, _ := json.Marshal(config)
	return &Client{
		sum:      memo.Begin("model").Bytes(settings).End(),
		config:   config,
		endpoint: endpoint(config.URL, k.endpoint),
		room:     cmp.Or(config.ContextTokens, k.tokens) - k.reserved,
		http:     newHTTPClient(),
	}
}

// endpoint accepts a server's address, an API's base such as /v1, or the endpoint itself.
func endpoint(base, path string) string {
	address, _ := url.Parse(base)
	address.Path = strings.TrimRight(address.Path, "/")
	if address.Path == "" && path != "/predict" {
		address.Path = "/v1"
	}
	address.Path = strings.TrimSuffix(address.Path, path) + path
	return address.String()
}

// Close drops the idle connections.
func (c *Client) Close() {
	if c.local == nil {
		c.http.CloseIdleConnections()
	}
}

// Sum is equal for clients that are sure to answer alike.
func (c *Client) Sum() memo.Sum { return c.sum }

var errTooLong = fmt.Errorf("the text or its sources exceed %d MiB, the most that a model is sent", maxTextBytes>>20)

// CheckSize refuses more bytes of text than the model is given in one check.
func (c *Client) CheckSize(size int) error {
	switch {
	case size > maxTextBytes:
		return errTooLong
	case c.local != nil && size > MaxLocalText:
		return fmt.Errorf("the text exceeds %d MiB, the most that a model reads in process", MaxLocalText>>20)
	}
	return nil
}

// Ask puts a request to the model, within the model's timeout.
func (c *Client) Ask(ctx context.Context, req Request, subject Subject) (Reply, error) {
	categories, err := c.check(req)
	if _, quotes := errors.AsType[unknownCategoryError](err); quotes {
		// During a check a guard could have put checked text in the name.
		err = errors.New("was asked for a category or type that it does not have")
	}
	if err != nil {
		return Reply{}, err
	}
	if len(subject.Sources) > maxTextBytes {
		return Reply{}, errTooLong
	}
	if err := c.CheckSize(len(subject.Text)); err != nil {
		return Reply{}, err
	}
	timed, cancel := context.WithTimeout(ctx, c.config.Timeout)
	defer cancel()
	started := time.Now()

	var reply Reply
	switch c.config.Kind {
	case Embedding:
		reply.Pieces, err = c.match(timed, req.Topics, subject.Text, subject.Memory.about(req.Topics))
	case Classifier:
		reply.Finding, err = c.classify(timed, subject.Text)
	case Entities:
		reply.Entities, err = c.entities(timed, req.Types, subject.Text)
	case Moderation:
		reply.Finding, err = c.scanBatches(timed, subject.Text, func(ctx context.Context, texts []string) ([]Finding, error) {
			return c.moderate(ctx, texts, categories)
		})
	default:
		reply.Finding, err = c.scan(timed, subject, c.questions(req, categories))
	}
	switch {
	case err == nil:
		reply.MS = float64(time.Since(started).Microseconds()) / 1000
		return reply, nil
	case ctx.Err() != nil:
		err = ctx.Err()
	case timed.Err() != nil:
		err = fmt.Errorf("no answer within its timeout of %s", c.config.Timeout)
	}
	return Reply{}, err
}

// Prepare checks a request that a guard makes while it is configured. It sends nothing,
// so a policy loads while its servers are down.
func (c *Client) Prepare(req Request) error {
	_, err := c.check(req)
	if err == nil && req.Topics != nil {
		c.examples.declare(req.Topics)
	}
	return err
}
