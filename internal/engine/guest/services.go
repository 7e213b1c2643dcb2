package guest

import (
	"bytes"
	"errors"
	"fmt"
	"time"

	"github.com/guardrail/guardrail/internal/engine/jsondoc"
	"github.com/guardrail/guardrail/internal/engine/view"
)

// Services are the capabilities behind the import modules that a policy must grant.
type Services interface {
	// Take counts one event under key, unless limit events already lie within the window.
	Take(c *Call, key string, limit int, window time.Duration) (bool, error)
	// Model puts a JSON request to a model that the policy declares, and returns the JSON reply.
	Model(c *Call, name string, request []byte) ([]byte, error)
}

// Slots bounds how many calls of a guard run at once.
type Slots interface {
	// Aside frees c's place while f waits. After an error c has not got it back, and must end.
	Aside(c *Call, f func() error) error
	// Pace is called often once c has run for longer than Overdue. It may pause.
	Pace(c *Call)
	// Grow is called before c's instance holds n more bytes. It may wait.
	Grow(c *Call, n int64) error
}

// Overdue is how long a call of a small request may run before it makes way for others.
const Overdue = 20 * time.Millisecond

// Place is what Slots knows of a call.
type Place struct {
	// Running and Overdue say which kind of slot the call has, if any.
	Running, Overdue bool
	// Weight is the memory that an overdue call is counted with.
	Weight int64
	// Paced is when a call that is being paced last paused.
	Paced time.Time
	// Worked is its time between pauses, in all.
	Worked time.Duration
}

const (
	// maxWaits bounds a guard that calls out in a loop, since waiting stops its clock.
	maxWaits      = 64
	maxCounterKey = 4 << 10
)

// Take serves the counter capability.
func (c *Call) Take(key string, limit int, window time.Duration) (taken bool, err error) {
	switch {
	case c.Request == nil:
		return false, errors.New("counted during configure")
	case len(key) > maxCounterKey:
		return false, fmt.Errorf("a counter's key is longer than %d bytes", maxCounterKey)
	case limit < 0 || window <= 0:
		return false, errors.New("a counter needs a limit of zero or more and a window above zero")
	}
	c.Reads |= view.ReadsMore
	err = c.wait(func() error {
		taken, err = c.Services.Take(c, key, limit, window)
		return err
	})
	return taken, err
}

// Model serves the model capability, and leaves the answer at /reply.
func (c *Call) Model(name string, request []byte) error {
	c.reply, c.value = jsondoc.Value{}, nil
	if err := c.Borrow(JSONWeight(request)); err != nil {
		return err
	}
	request = bytes.Clone(request)
	c.Reads |= view.ReadsModel
	return c.wait(func() error {
		reply, err := c.Services.Model(c, name, request)
		if err == nil {
			c.reply, err = jsondoc.Parse(reply)
		}
		return err
	})
}

// wait runs f off the guard's clock, with its place in the pool free for others.
func (c *Call) wait(f func() error) error {
	if c.waits++; c.waits > maxWaits {
		return fmt.Errorf("used its capabilities more than %d times in one call", maxWaits)
	}
	if err := c.Expired(); err != nil {
		return err
	}
	remaining := c.Remaining()
	defer func() { c.deadline = time.Now().Add(remaining) }()
	if c.Slots == nil {
		return f()
	}
	return c.Slots.Aside(c, f)
}
