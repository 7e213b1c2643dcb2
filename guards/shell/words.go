package shell

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// hole stands in a text for what is known only at run time. No command line can hold it.
	hole = "\x00"
	// holeVariable stands for a hole in text that is parsed again.
	holeVariable = "__unknown"
)

// An arg is a word without its quotes.
type arg struct {
	text string
	// glob is set for an unquoted pattern, and splits if an unquoted expansion may make several words of it.
	glob, splits bool
	// fetched is set if part of it was downloaded.
	fetched bool
	// file is the content that a process substitution stands for.
	file stream
	// found is the cost of deleting the files that it stands for, if find picks them.
	found loss
}

func (a arg) dynamic() bool { return strings.Contains(a.text, hole) }

func joined(args []arg) (all arg) {
	texts := make([]string, len(args))
	for i, a := range args {
		texts[i], all.fetched = a.text, all.fetched || a.fetched
	}
	all.text = strings.Join(texts, " ")
	return all
}

// expand does what the shell does to a command's words. With guess it fills
// holes with what the line itself has assigned, or has echoed in a substitution.
func (j *judge) expand(words []*syntax.Word, guess bool) (args []arg) {
	for _, word := range words {
		copied := &syntax.Word{Parts: word.Parts}
		if j.bracesAreFew(word) {
			syntax.SplitBraces(copied)
		}
		for _, parts := range j.braces(copied.Parts) {
			b := builder{judge: j, guess: guess, whole: len(parts) == 1}
			b.parts(parts, false)
			a := b.done()
			if !b.divides {
				args = append(args, a)
				continue
			}
			for field := range strings.FieldsSeq(a.text) {
				a.text = field
				args = append(args, a)
			}
		}
	}
	return args
}

// join expands a word that is never split.
func (j *judge) join(word *syntax.Word, guess bool) arg {
	b := builder{judge: j, guess: guess}
	if word != nil {
		b.parts(word.Parts, false)
	}
	return b.done()
}

func (j *judge) bracesAreFew(word *syntax.Word) bool {
	n := 0
	for _, part := range word.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			n += strings.Count(lit.Value, "{")
		}
	}
	if n > maxDepth {
		j.spend(maxWork)
	}
	return n > 0 && j.fault == ""
}

func (j *judge) braces(parts []syntax.WordPart) [][]syntax.WordPart {
	all := [][]syntax.WordPart{nil}
	for _, part := range parts {
		brace, ok := part.(*syntax.BraceExp)
		if !ok {
			for i := range all {
				all[i] = append(all[i], part)
			}
			if !j.spend(len(all)) {
				return nil
			}
			continue
		}
		// Of a sequence the two ends are enough: no rule turns on a number, and {r..r} has no middle.
		var product [][]syntax.WordPart
		for _, head := range all {
			for _, choice := range brace.Elems {
				for _, tail := range j.braces(choice.Parts) {
					if !j.spend(32 + len(head) + len(tail)) {
						return nil
					}
					product = append(product, append(head[:len(head):len(head)], tail...))
				}
			}
		}
		all = product
	}
	return all
}

type builder struct {
	*judge
	arg
	buf   strings.Builder
	guess bool
	// whole is set for a word of one part, and divides once a value has been written that the shell splits.
	whole, divides bool
	// bracket is set once a [ has been read.
	bracket bool
}

func (b *builder) done() arg {
	b.text = b.buf.String()
	return b.arg
}

func (b *builder) write(s string) {
	if b.spend(len(s)) {
		b.buf.WriteString(s)
	}
}

func (b *builder) parts(parts []syntax.WordPart, quoted bool) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			b.literal(part.Value, quoted)
		case *syntax.SglQuoted:
			if part.Dollar {
				text, _, _ := strings.Cut(unescape(part.Value), hole)
				b.write(text)
			} else {
				b.write(part.Value)
			}
		case *syntax.DblQuoted:
			b.parts(part.Parts, true)
		case *syntax.ParamExp:
			if !b.constant(part, quoted) {
				b.parameter(part, quoted)
			}
		case *syntax.CmdSubst:
			b.substitution(b.outputs[part], quoted)
		case *syntax.ProcSubst:
			b.file = b.outputs[part]
			b.write("/dev/fd/63")
		case *syntax.ArithmExp:
			b.write("0")
		default:
			b.glob = true
			b.write("*")
		}
	}
}

func (b *builder) substitution(out stream, quoted bool) {
	if out.text == setupCode || out.text == temporaryName {
		b.write(out.text)
		return
	}
	if b.whole && !quoted {
		b.found = out.found
	}
	b.unknown(arg{text: strings.TrimRight(out.text, "\n"), fetched: out.fetched}, quoted)
}

func (b *builder) literal(text string, quoted bool) {
	b.spend(len(text))
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '\\' && i+1 < len(text) && (!quoted || strings.IndexByte("$`\"\\\n", text[i+1]) >= 0) {
			if i++; text[i] != '\n' {
				b.buf.WriteByte(text[i])
			}
			continue
		}
		b.glob = b.glob || !quoted && (c == '*' || c == '?' || c == ']' && b.bracket)
		b.bracket = b.bracket || c == '['
		b.buf.WriteByte(c)
	}
}

func (b *builder) parameter(p *syntax.ParamExp, quoted bool) {
	var name string
	if p.Param != nil {
		name = p.Param.Value
	}
	value, assigned := b.vars[name]
	switch {
	case assigned:
	case name == "HOME" && p.Short || name == "HOME" && p.Exp == nil && p.Slice == nil && p.Repl == nil:
		b.write("~")
		return
	case name == "IFS":
		value.text = " "
	case p.Exp != nil && p.Exp.Word != nil && p.Exp.Op <= syntax.AssignUnsetOrNull && p.Exp.Op != syntax.ErrorUnset && p.Exp.Op != syntax.ErrorUnsetOrNull:
		value = b.join(p.Exp.Word, b.guess)
	default:
		value.text = hole
	}
	b.unknown(value, quoted && name != "@" && p.Index == nil)
}

func (b *builder) unknown(likely arg, quoted bool) {
	b.fetched = b.fetched || likely.fetched
	b.splits = b.splits || !quoted && strings.ContainsAny(likely.text, " \t\n")
	if !b.guess || likely.text == hole {
		b.write(hole)
		return
	}
	b.divides, b.glob = b.divides || !quoted, b.glob || likely.glob
	b.write(likely.text)
}

func (j *judge) hereDocument(r *syntax.Redirect) stream {
	if r.Hdoc == nil {
		return known("")
	}
	if delimiter := r.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		return known(r.Hdoc.Lit())
	}
	b := builder{judge: j}
	for _, part := range r.Hdoc.Parts {
		if lit, ok := part.(*syntax.Lit); ok {
			// Unlike in double quotes, a backslash before a quote stays.
			b.write(hereEscapes.Replace(lit.Value))
		} else {
			b.parts([]syntax.WordPart{part}, true)
		}
	}
	text := b.done().text
	for line := range strings.SplitSeq(text, "\n") {
		// A shell joins continued lines before it looks for the end, and the parser does not.
		if line == r.Word.Lit() || r.Op == syntax.DashHdoc && strings.TrimLeft(line, "\t") == r.Word.Lit() {
			j.block("has a here-document whose end is unclear")
		}
	}
	return stream{text: text, piped: true, fetched: b.fetched}
}

var hereEscapes = strings.NewReplacer(`\\`, `\`, `\$`, `$`, "\\`", "`", "\\\n", "")
