package match

import (
	"io"
	"unicode/utf8"
)

// scanSlowly finds the next match with Go's regexp, which is far slower than RE2 but stops when its reader does.
// It is for an attempt that stays alive over more text than RE2 can be trusted with.
func (x *regex) scanSlowly(c *cursor, lim *limits) error {
	text := c.view.text
	for pos := c.pos; ; {
		_, before := utf8.DecodeLastRuneInString(text[:pos])
		re, err := x.fallback[min(before, 1)]()
		if err != nil {
			return err
		}
		base := pos - before
		r := timedReader{text: text[base:], lim: lim, stride: max(inlineWork/4/x.steps, 1)}
		m := re.FindReaderIndex(&r)
		if r.err != nil {
			return r.err
		}
		if m == nil {
			c.done = true
			return nil
		}
		start, end := base+m[0], base+m[1]
		if before > 0 {
			_, size := utf8.DecodeRuneInString(text[start:])
			start += size
		}
		c.accept(start, end)
		_, size := utf8.DecodeRuneInString(text[end:])
		if len(c.queue) > 0 || size == 0 {
			c.reach, c.done = 0, size == 0
			return nil
		}
		pos = end + size
	}
}

// A timedReader ends early when time runs out, and then holds the reason.
type timedReader struct {
	text         string
	lim          *limits
	stride, left int // characters between two looks at the clock, and until the next
	err          error
}

func (t *timedReader) ReadRune() (r rune, size int, err error) {
	if t.left--; t.left < 0 && t.err == nil {
		t.left, t.err = t.stride, t.lim.check()
	}
	if t.text == "" || t.err != nil {
		return 0, 0, io.EOF
	}
	r, size = utf8.DecodeRuneInString(t.text)
	t.text = t.text[size:]
	return r, size, nil
}
