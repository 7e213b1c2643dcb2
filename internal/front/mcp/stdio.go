package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	maxOpenRequests = 1024
	// drainTime is how long open requests may still be answered after the client's input has ended.
	drainTime = 5 * time.Second
)

// Server is a [Child], or a session with a [Remote].
type Server interface {
	sender
	// open starts to give the route what the server sends of its own accord. The channel closes if the server ends.
	open(via route) <-chan struct{}
	close() error
}

// A stdioClient is the one client of a session.
type stdioClient struct {
	*session
	via route
	// turn closes when the latest message has gone to the server, or never will.
	turn chan struct{}

	mu sync.Mutex
	// open has the way to cancel each request that is not answered yet.
	open map[string]context.CancelFunc
	// busy counts the messages under way, other than subscriptions, which never end. idle hears when none is.
	busy int
	idle chan struct{}
}

// ServeStdio serves a client until its input ends, the server does or ctx is done, and then ends the server.
func (r *Relay) ServeStdio(ctx context.Context, server Server, in io.Reader, out io.Writer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	c := &stdioClient{
		session: r.newSession(server), turn: make(chan struct{}),
		open: map[string]context.CancelFunc{}, idle: make(chan struct{}, 1),
	}
	close(c.turn)
	var writing sync.Mutex
	c.via = c.routed(ctx, route{toClient: func(raw []byte) {
		writing.Lock()
		defer writing.Unlock()
		if _, err := out.Write(oneLine(raw)); err != nil {
			cancel()
		}
	}})
	gone, ended := server.open(c.via), make(chan struct{})
	go func() {
		eachLine(in, func(line []byte, err error) { c.read(ctx, line, err) })
		close(ended)
	}()
	select {
	case <-ctx.Done():
	case <-ended:
	case <-gone:
	}
	c.drain(ctx)
	cancel()
	defer c.end()
	return server.close()
}

func (c *stdioClient) drain(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, drainTime)
	defer cancel()
	for c.addBusy(0) > 0 {
		select {
		case <-c.idle:
		case <-ctx.Done():
			return
		}
	}
}

func (c *stdioClient) addBusy(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.busy += n
	if c.busy == 0 && len(c.idle) == 0 {
		c.idle <- struct{}{}
	}
	return c.busy
}

// read never waits, since a call that is under way may need the client's next message.
func (c *stdioClient) read(ctx context.Context, line []byte, err error) {
	var m message
	if err == nil {
		m, err = readMessage(line)
	}
	switch {
	case err != nil && !m.IsSet():
		c.via.toClient(errorResponse(m.id, codeUnreadable, "guardrail: "+err.Error()))
	case err != nil:
		c.via.toClient(errorResponse(m.id, codeInvalid, "guardrail: "+err.Error()))
	case m.isRequest():
		c.request(ctx, m)
	case m.isResponse():
		go c.notify(ctx, m)
	default:
		if m.method == methodCancelled {
			c.cancel(keyOf(m.params.Member("requestId")))
		}
		c.inTurn(1, func(route) { c.notify(ctx, m) })
	}
}

// inTurn keeps the client's order up to the server.
func (c *stdioClient) inTurn(weight int, f func(route)) {
	before, mine := c.turn, make(chan struct{})
	c.turn = mine
	via := c.via
	via.release = sync.OnceFunc(func() { close(mine) })
	c.addBusy(weight)
	go func() {
		defer c.addBusy(-weight)
		defer via.release()
		<-before
		f(via)
	}()
}

func (c *stdioClient) notify(ctx context.Context, m message) {
	if err := c.pass(ctx, m, c.via); err != nil && ctx.Err() == nil {
		c.Log.Warn("a message of the client's was not delivered", "cause", err)
	}
}

func (c *stdioClient) request(ctx context.Context, m message) {
	ctx, cancel := context.WithCancel(ctx)
	key := keyOf(m.id)
	if err := c.register(key, cancel); err != nil {
		cancel()
		c.via.toClient(errorResponse(m.id, codeInvalid, "guardrail: "+err.Error()))
		return
	}
	weight := 1
	if m.method == methodListen {
		weight = 0
	}
	c.inTurn(weight, func(via route) {
		defer cancel()
		response := c.answer(ctx, m, via)
		c.mu.Lock()
		delete(c.open, key)
		c.mu.Unlock()
		if ctx.Err() == nil {
			via.toClient(response)
		}
	})
}

func (c *stdioClient) register(key string, cancel context.CancelFunc) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.open[key] != nil:
		return errors.New("another open request has this id")
	case len(c.open) >= maxOpenRequests:
		return fmt.Errorf("more than %d requests are open", maxOpenRequests)
	}
	c.open[key] = cancel
	return nil
}

func (c *stdioClient) cancel(key string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if cancel := c.open[key]; cancel != nil {
		cancel()
	}
}
