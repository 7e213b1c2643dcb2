package mcp

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"sync"
	"time"
)

const (
	// noiseGrace is how long a request may still be answered after a line that is no JSON, such as a banner.
	noiseGrace = 3 * time.Second
	// exitGrace is how long a child has to end, first after its input closes and then after a signal.
	exitGrace = time.Second
)

// Child is a server that runs as a process of ours.
type Child struct {
	cmd     *exec.Cmd
	in, out *os.File
	lines   chan []byte
	// exited closes when the process has ended, and gone when its output has been read too. Then cause says why.
	exited, gone chan struct{}
	cause        error

	mu      sync.Mutex
	waiting map[string]*waiter
}

type waiter struct {
	method string
	done   chan outcome
	// doubted is true once a line has come that may have been meant as the answer.
	doubted bool
}

type outcome struct {
	response message
	err      error
}

// Start runs a server, with its log going to stderr.
func Start(command []string, stderr io.Writer) (*Child, error) {
	childIn, in, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childIn.Close()
	out, childOut, err := os.Pipe()
	if err != nil {
		return nil, errors.Join(err, in.Close())
	}
	defer childOut.Close()
	c := &Child{
		cmd: exec.Command(command[0], command[1:]...), in: in, out: out, lines: make(chan []byte),
		exited: make(chan struct{}), gone: make(chan struct{}), waiting: map[string]*waiter{},
	}
	c.cmd.Stdin, c.cmd.Stdout, c.cmd.Stderr, c.cmd.WaitDelay = childIn, childOut, stderr, exitGrace
	c.cmd.SysProcAttr = childAttributes()
	started := make(chan error)
	go c.run(started)
	if err := <-started; err != nil {
		return nil, errors.Join(fmt.Errorf("the MCP server did not start: %w", err), in.Close(), out.Close())
	}
	go c.write()
	return c, nil
}

func (c *Child) run(started chan<- error) {
	// Linux kills the child when the thread that started it ends.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	err := c.cmd.Start()
	started <- err
	if err != nil {
		return
	}
	_ = c.cmd.Wait()
	close(c.exited)
	// A process that it left behind may hold the pipe open.
	time.AfterFunc(exitGrace, func() { _ = c.out.Close() })
}

// write is apart from send, which must be able to give up on a child that does not read.
func (c *Child) write() {
	for {
		select {
		case line := <-c.lines:
			_, _ = c.in.Write(line)
		case <-c.exited:
			return
		}
	}
}

func (c *Child) open(via route) <-chan struct{} {
	go func() {
		eachLine(c.out, func(line []byte, err error) { c.read(line, err, via) })
		c.cause = errors.New("the MCP server closed its output")
		if c.endsWithin(exitGrace) {
			c.cause = fmt.Errorf("the MCP server ended (%s); its log is on standard error", c.cmd.ProcessState)
		}
		close(c.gone)
	}()
	return c.gone
}

func (c *Child) read(line []byte, err error, via route) {
	var m message
	if err == nil {
		m, err = readMessage(line)
	}
	switch {
	case err != nil && len(line) > 0 && line[0] != '{':
		c.doubtAll(noiseGrace, fmt.Errorf("%w: a line of its output is not a message; it must log to standard error", errGarbage))
	case err != nil:
		c.doubtAll(0, fmt.Errorf("%w: %w", errGarbage, err))
	case m.isResponse():
		c.mu.Lock()
		w := c.waiting[keyOf(m.id)]
		c.mu.Unlock()
		w.finish(outcome{response: m})
	default:
		via.hear(m)
	}
}

var errGarbage = errors.New("the MCP server sent something unreadable")

// doubtAll fails the open requests after a while, since there is no telling which of them a broken line answered.
func (c *Child) doubtAll(after time.Duration, err error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.waiting {
		switch {
		case w.method == methodListen:
		case after == 0:
			w.finish(outcome{err: err})
		case !w.doubted:
			w.doubted = true
			time.AfterFunc(after, func() { w.finish(outcome{err: err}) })
		}
	}
}

// finish drops an answer that nobody waits for, and a second one.
func (w *waiter) finish(o outcome) {
	if w == nil {
		return
	}
	select {
	case w.done <- o:
	default:
	}
}

func (c *Child) send(ctx context.Context, m message, via route) (message, error) {
	w := &waiter{method: m.method, done: make(chan outcome, 1)}
	if m.isRequest() {
		defer c.await(keyOf(m.id), w)()
	}
	select {
	case c.lines <- oneLine(m.JSON()):
		via.release()
	case <-c.gone:
		return message{}, notSent{c.cause}
	case <-ctx.Done():
		return message{}, notSent{ctx.Err()}
	}
	if !m.isRequest() {
		return message{}, nil
	}
	select {
	case o := <-w.done:
		return o.response, o.err
	case <-ctx.Done():
		return message{}, ctx.Err()
	case <-c.gone:
		// Its last words may have been the answer.
		w.finish(outcome{err: c.cause})
		o := <-w.done
		return o.response, o.err
	}
}

func (c *Child) await(key string, w *waiter) (forget func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.waiting[key] = w
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, key)
	}
}

func (c *Child) endsWithin(d time.Duration) bool {
	select {
	case <-c.exited:
		return true
	case <-time.After(d):
		return false
	}
}

// close ends the child and all that it started. It returns why the child had gone, if it had.
func (c *Child) close() (err error) {
	select {
	case <-c.gone:
		err = c.cause
	default:
	}
	_ = c.in.Close()
	if !c.endsWithin(exitGrace) {
		terminate(c.cmd.Process)
		c.endsWithin(exitGrace)
	}
	kill(c.cmd.Process)
	<-c.exited
	return err
}
