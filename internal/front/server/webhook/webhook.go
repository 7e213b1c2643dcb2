// Package webhook delivers messages as Standard Webhooks lays down, beside the requests that cause them.
package webhook

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
)

const (
	maxWaiting  = 1024
	maxAtOnce   = 8
	attemptTime = 15 * time.Second
	// closeTime is how long the attempts under way get to finish.
	closeTime = 2 * time.Second
)

// pauses come between the attempts.
var pauses = []time.Duration{time.Second, 5 * time.Second, 30 * time.Second, 2 * time.Minute, 10 * time.Minute}

var (
	errFull    = fmt.Errorf("%d messages are waiting already", maxWaiting)
	errGone    = errors.New("the receiver answered 410, and so wants no more")
	errStopped = errors.New("the server stopped")
)

// Message is one event. Its ID is the same in each attempt, so that a receiver can tell a repeat.
type Message struct {
	ID, URL      string
	Secret, Body []byte
	// Expires ends the attempts.
	Expires time.Time
}

// Sender is safe for concurrent use. It keeps its messages in memory.
type Sender struct {
	client *http.Client
	failed func(id string, cause error)

	waiting, sending chan struct{}
	all              sync.WaitGroup
	// closing ends the pauses, and stopped the attempts too.
	closing chan struct{}
	stopped context.Context
	stop    context.CancelFunc
	once    sync.Once
}

// NewSender returns a Sender that tells failed of each message that it gives up on. The cause never quotes the URL.
func NewSender(transport http.RoundTripper, failed func(id string, cause error)) *Sender {
	s := &Sender{
		client: &http.Client{
			Transport: transport, Timeout: attemptTime,
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
		failed: failed, waiting: make(chan struct{}, maxWaiting), sending: make(chan struct{}, maxAtOnce), closing: make(chan struct{}),
	}
	s.stopped, s.stop = context.WithCancel(context.Background())
	return s
}

// Send returns at once. It must not be called after Close.
func (s *Sender) Send(m Message) {
	select {
	case s.waiting <- struct{}{}:
	default:
		s.failed(m.ID, errFull)
		return
	}
	s.all.Go(func() {
		defer func() { <-s.waiting }()
		if err := s.deliver(m); err != nil {
			s.failed(m.ID, err)
		}
	})
}

func (s *Sender) deliver(m Message) error {
	err := s.attempt(m)
	for _, pause := range pauses {
		if err == nil || errors.Is(err, errGone) || time.Until(m.Expires) < pause {
			break
		}
		select {
		case <-time.After(pause):
			err = s.attempt(m)
		case <-s.closing:
			return fmt.Errorf("%w, and then %w", err, errStopped)
		}
	}
	return err
}

func (s *Sender) attempt(m Message) error {
	s.sending <- struct{}{}
	defer func() { <-s.sending }()
	req, err := signed(s.stopped, m)
	if err != nil {
		return withoutURL(err)
	}
	res, err := s.client.Do(req)
	if err != nil {
		return withoutURL(err)
	}
	_ = res.Body.Close()
	switch {
	case res.StatusCode == http.StatusGone:
		return errGone
	case res.StatusCode/100 != 2:
		return fmt.Errorf("the receiver answered %d", res.StatusCode)
	}
	return nil
}

func signed(ctx context.Context, m Message) (*http.Request, error) {
	signer, err := standardwebhooks.NewWebhookRaw(m.Secret)
	if err != nil {
		return nil, err
	}
	now := time.Now()
	signature, err := signer.Sign(m.ID, now, m.Body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, m.URL, bytes.NewReader(m.Body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set(standardwebhooks.HeaderWebhookID, m.ID)
	req.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	req.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	return req, nil
}

func withoutURL(err error) error {
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		return quoting.Err
	}
	return err
}

// Close gives up the retries, and waits a moment for the attempts that are due.
func (s *Sender) Close() {
	s.once.Do(func() { close(s.closing) })
	timer := time.AfterFunc(closeTime, s.stop)
	s.all.Wait()
	timer.Stop()
	s.stop()
}
