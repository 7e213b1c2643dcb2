package jsondoc

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
)

// ErrUnmaskable reports spans that masking cannot remove, such as the braces of JSON.
var ErrUnmaskable = errors.New("the spans cover no text that can be masked")

// maxMaskBytes leaves room for masks that are longer than what they hide.
const maxMaskBytes = 4 * abi.MaxRequestBytes

var errMaskSize = fmt.Errorf("the redacted request would be larger than %d MiB", maxMaskBytes>>20)

// A Masker returns what replaces a value that was found under a label.
type Masker func(label, value string) string

// An edit gives a scalar new content. It is a string afterwards, whatever it was.
type edit struct {
	node, keyOf int32
	content     string
}

// Mask returns the replacements that put a mask on each span. There are none if all lie in sealed text.
// Spans must lie within the text. It reorders them.
func (t *Text) Mask(spans []abi.Span, mask Masker) ([]Replacement, error) {
	spans = merge(t.String, spans)
	m := masking{text: t.String, spans: spans, mask: mask, covered: make([]bool, len(spans))}
	edits := map[*tree][]edit{}
	for p := range t.scalars {
		content, changed := m.piece(p)
		if m.size > maxMaskBytes {
			return nil, errMaskSize
		}
		if changed {
			edits[p.from.tree] = append(edits[p.from.tree], edit{p.from.index, p.keyOf, content})
		}
	}
	for i, s := range spans {
		if !m.covered[i] && strings.TrimSpace(t.String[s.Start:s.End]) != "" {
			return nil, ErrUnmaskable
		}
	}
	if !slices.Contains(m.covered, true) {
		return nil, ErrUnmaskable
	}
	return outermost(edits), nil
}

// Rewrite returns the replacements that pass each string through f, and each key too if keys is true.
func (t *Text) Rewrite(f func(string) string, keys bool) []Replacement {
	edits := map[*tree][]edit{}
	for _, p := range t.pieces {
		if p.sealed || p.keyOf >= 0 && !keys || p.from.Kind() != abi.String {
			continue
		}
		before := t.String[p.start:p.end]
		if after := f(before); after != before {
			edits[p.from.tree] = append(edits[p.from.tree], edit{p.from.index, p.keyOf, after})
		}
	}
	return outermost(edits)
}

// A masking walks the pieces and the spans side by side.
type masking struct {
	text  string
	spans []abi.Span
	mask  Masker
	// covered says of each span whether it touched a piece.
	covered     []bool
	first, size int
}

func (m *masking) piece(p piece) (content string, changed bool) {
	start, end := int(p.start), int(p.end)
	for m.first < len(m.spans) && m.spans[m.first].End <= start {
		m.first++
	}
	var out strings.Builder
	copied := start
	for i := m.first; i < len(m.spans) && m.spans[i].Start < end && m.size <= maxMaskBytes; i++ {
		s := m.spans[i]
		m.covered[i] = true
		if p.sealed {
			continue
		}
		from, to := max(start, s.Start), min(end, s.End)
		mask := fitted(m.mask(s.Label, m.text[from:to]), m.text[start:end], s.Start-start, s.End-start)
		out.WriteString(m.text[copied:from])
		out.WriteString(mask)
		m.size += len(mask)
		copied = to
	}
	if copied == start {
		return "", false
	}
	out.WriteString(m.text[copied:end])
	return out.String(), true
}

// outermost rewrites JSON that is nested in a string first, which becomes an edit of that string.
func outermost(edits map[*tree][]edit) []Replacement {
	byDepth := make([][]*tree, maxNesting+2)
	for t := range edits {
		byDepth[t.depth()] = append(byDepth[t.depth()], t)
	}
	for depth := len(byDepth) - 1; depth > 0; depth-- {
		for _, t := range byDepth[depth] {
			outer := t.owner.tree
			if edits[outer] == nil {
				byDepth[depth-1] = append(byDepth[depth-1], outer)
			}
			edits[outer] = append(edits[outer], edit{t.owner.index, -1, string(t.apply(edits[t]))})
		}
	}
	var all []Replacement
	for _, t := range byDepth[0] {
		all = append(all, t.replacements(edits[t])...)
	}
	return all
}

// MaskText is Mask for the part of a plain text from one offset to another, which must hold the spans.
func MaskText(text string, from, to int, spans []abi.Span, mask Masker) string {
	var out strings.Builder
	for _, s := range merge(text, spans) {
		out.WriteString(text[from:s.Start])
		out.WriteString(fitted(mask(s.Label, text[s.Start:s.End]), text, s.Start, s.End))
		from = s.End
	}
	return out.String() + text[from:to]
}

// merge sorts spans, widens them to whole characters and joins overlaps under the label of the first.
func merge(text string, spans []abi.Span) []abi.Span {
	slices.SortStableFunc(spans, func(a, b abi.Span) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(b.End, a.End))
	})
	merged := make([]abi.Span, 0, len(spans))
	for _, s := range spans {
		if s.Start == s.End {
			continue
		}
		for !utf8.RuneStart(text[s.Start]) {
			s.Start--
		}
		for s.End < len(text) && !utf8.RuneStart(text[s.End]) {
			s.End++
		}
		if last := len(merged) - 1; last >= 0 && s.Start < merged[last].End {
			merged[last].End = max(merged[last].End, s.End)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

// fitted quotes a mask that replaces a member's number in JSON that lies within other text, as in a code fence.
func fitted(mask, text string, start, end int) string {
	if start < 0 || end >= len(text) || strings.Trim(text[start:end], "0123456789") != "" {
		return mask
	}
	if !strings.HasSuffix(strings.TrimSuffix(text[:start], " "), `":`) || !strings.ContainsAny(text[end:end+1], ",}\r\n") && !strings.HasPrefix(text[end:], " }") {
		return mask
	}
	return string(AppendQuote(nil, mask))
}

func (t *tree) depth() int {
	if t.owner.tree == nil {
		return 0
	}
	return 1 + t.owner.tree.depth()
}

// apply keeps the white space around the JSON.
func (t *tree) apply(edits []edit) []byte {
	root := t.node(0)
	return slices.Concat(t.raw[:root.start], Value{tree: t}.Replace(t.replacements(edits)), t.raw[root.end:])
}

func (t *tree) replacements(edits []edit) []Replacement {
	sort.Slice(edits, func(i, j int) bool { return edits[i].node < edits[j].node })
	all := make([]Replacement, len(edits))
	keys := map[int32]map[string]int{}
	for i, e := range edits {
		if e.keyOf >= 0 {
			if keys[e.keyOf] == nil {
				keys[e.keyOf] = keySet(Value{t, e.keyOf})
			}
			e.content = uniqueKey(keys[e.keyOf], e.content)
		}
		all[i] = Replacement{Value{t, e.node}, Quote(e.content)}
	}
	return all
}

func keySet(object Value) map[string]int {
	set := map[string]int{}
	for key := range object.Members() {
		set[key.Str()] = 1
	}
	return set
}

// uniqueKey numbers keys that masking made equal, or their values would overwrite each other.
func uniqueKey(uses map[string]int, key string) string {
	unique := key
	for uses[unique] > 0 {
		uses[key]++
		unique = key + " " + strconv.Itoa(uses[key])
	}
	uses[unique] = 1
	return unique
}
