package document

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
)

// ErrUnmaskable reports spans that masking cannot remove, such as the braces of JSON.
var ErrUnmaskable = errors.New("the spans cover no text that can be masked")

// maxRedactedBytes leaves room for masks that are longer than what they hide.
const maxRedactedBytes = 4 * abi.MaxRequestBytes

var errRedactedSize = fmt.Errorf("the redacted request would be larger than %d MiB", maxRedactedBytes>>20)

// An edit gives a scalar new content. It is a string afterwards, whatever it was.
type edit struct {
	node, keyOf int32
	content     string
}

// Redact returns the request with each span of its text replaced by mask(label).
// Spans must lie within the text. It reorders them.
func (r *Request) Redact(scope Scope, spans []abi.Span, mask func(label string) string) (*Request, error) {
	text := r.Text(scope)
	edits, err := text.edits(merge(text.String, spans), mask)
	if err != nil {
		return nil, err
	}
	// JSON nested in a string is rewritten first, and becomes an edit of that string.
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
	redacted, err := parseRequest(r.root.tree.apply(edits[r.root.tree]))
	if err != nil {
		return nil, err
	}
	redacted.EncodeDeps, redacted.deps = r.EncodeDeps, r.deps
	return redacted, nil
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

func (t *Text) edits(spans []abi.Span, mask func(string) string) (map[*tree][]edit, error) {
	edits := map[*tree][]edit{}
	masked := make([]bool, len(spans))
	first, size := 0, 0
	for _, p := range t.pieces {
		start, end := int(p.start), int(p.end)
		for first < len(spans) && spans[first].End <= start {
			first++
		}
		var content strings.Builder
		copied := start
		for i := first; i < len(spans) && spans[i].Start < end; i++ {
			content.WriteString(t.String[copied:max(copied, spans[i].Start)])
			n, _ := content.WriteString(fitted(mask(spans[i].Label), t.String[start:end], spans[i].Start-start, spans[i].End-start))
			if size += n; size > maxRedactedBytes {
				return nil, errRedactedSize
			}
			copied, masked[i] = min(end, spans[i].End), true
		}
		if copied > start {
			content.WriteString(t.String[copied:end])
			edits[p.from.tree] = append(edits[p.from.tree], edit{p.from.index, p.keyOf, content.String()})
		}
	}
	for i, s := range spans {
		if !masked[i] && strings.TrimSpace(t.String[s.Start:s.End]) != "" {
			return nil, ErrUnmaskable
		}
	}
	if len(edits) == 0 {
		return nil, ErrUnmaskable
	}
	return edits, nil
}

// MaskText is Redact for the part of a plain text from one offset to another, which must hold the spans.
func MaskText(text string, from, to int, spans []abi.Span, mask func(label string) string) string {
	var out strings.Builder
	for _, s := range merge(text, spans) {
		out.WriteString(text[from:s.Start])
		out.WriteString(fitted(mask(s.Label), text, s.Start, s.End))
		from = s.End
	}
	return out.String() + text[from:to]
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

func (t *tree) apply(edits []edit) []byte {
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Compare(a.node, b.node) })
	out, copied := make([]byte, 0, len(t.raw)), int32(0)
	keys := map[int32]map[string]int{}
	for _, e := range edits {
		if e.keyOf >= 0 {
			if keys[e.keyOf] == nil {
				keys[e.keyOf] = keySet(Value{t, e.keyOf})
			}
			e.content = uniqueKey(keys[e.keyOf], e.content)
		}
		n := t.nodes[e.node]
		out, copied = AppendQuote(append(out, t.raw[copied:n.start]...), e.content), n.end
	}
	return append(out, t.raw[copied:]...)
}

func keySet(object Value) map[string]int {
	set := map[string]int{}
	for key := range object.members() {
		set[key.str()] = 1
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
