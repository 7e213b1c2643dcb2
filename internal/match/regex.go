package match

import (
	"regexp/syntax"

	"github.com/wasilibs/go-re2"
)

type regex struct{ re *re2.Regexp }

func compileFolded(source string) (folded, original engine, err error) {
	folded, err = compileExact(source)
	return folded, nil, err
}

func compileExact(source string) (engine, error) {
	if _, err := syntax.Parse(source, syntax.Perl); err != nil {
		return nil, err
	}
	re, err := re2.Compile(source)
	return &regex{re}, err
}

func (*regex) rulesOut(*view) bool { return false }

func (x *regex) scan(c *cursor, _ int, _ *limits) error {
	for _, m := range x.re.FindAllStringIndex(c.view.text, -1) {
		c.report(m[0], m[1])
	}
	c.done = true
	return nil
}
