package match

import "errors"

// Attempts may read maxCredit bytes at once, and creditByByte more for each byte that they get on.
// Beyond that they go over the same text too often, and RE2, which never does, takes over.
const (
	maxCredit    = 64 << 10
	creditByByte = 16
)

// A sifted is a regex, as the engine of one cursor that has candidates.
type sifted struct {
	*regex
	exprTracker
	credit int
}

func (x *sifted) scan(c *cursor, want int, lim *limits) error {
	text := c.view.text
	for work := 0; len(c.queue) < want && work < surveyStride; {
		start := c.candidates.next(c.pos, len(text))
		if start == len(text) {
			c.done = true
			break
		}
		credit := min(x.credit+(start+1-c.pos)*creditByByte, maxCredit)
		end, read, err := x.attempter.attempt(x.expr, text, start, start+credit, lim)
		if errors.Is(err, errUnfit) {
			c.engine, c.pos = x.regex, start
			break
		}
		if err != nil {
			return err
		}
		c.pos = start + 1
		if end > 0 {
			c.accept(start, end)
		}
		x.credit = credit - (read - c.pos)
		work += read - start
	}
	return nil
}

// An exprTracker is one of an attempter's expressions.
type exprTracker struct {
	attempter *attempter
	expr      int
}

func (t exprTracker) begin(after neighbour) (uint32, bool) {
	return uint32(t.attempter.starts[t.expr][after]), true
}

func (t exprTracker) track(from uint32, r rune) (to, note uint32, err error) {
	next, err := t.attempter.step(state(from), r)
	if err != nil || next.isPlain() {
		return uint32(next), 0, err
	}
	return uint32(next), t.attempter.note(next), nil
}
