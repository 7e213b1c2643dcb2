package mask

import (
	"maps"
	"slices"
	"strings"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/memo"
)

// Value is something that was masked with an id.
type Value struct {
	Rule
	Text  string `json:"text"`
	Label string `json:"label"`
	ID    string `json:"id"`
	Mask  string `json:"mask"`
}

// Set holds what one exchange has masked. It serves one goroutine. A nil Set is empty.
type Set struct {
	byMask map[string]*Value
	// byText has the first mask that each value got.
	byText map[string]*Value
	// byID has nil for an id that two values share.
	byID map[string]*Value

	masks, texts *finder
}

// Sum is equal for sets in which Find finds the same places.
func (s *Set) Sum() (sum memo.Sum) {
	for mask := range s.byMask {
		sum = sum.Plus(memo.Begin("mask").Text(mask).End())
	}
	for text := range s.byText {
		sum = sum.Plus(memo.Begin("value").Text(text).End())
	}
	return sum
}

// Len returns the number of masks.
func (s *Set) Len() int {
	if s == nil {
		return 0
	}
	return len(s.byMask)
}

// Add remembers a value.
func (s *Set) Add(v Value) {
	if s.byMask == nil {
		s.byMask, s.byText, s.byID = map[string]*Value{}, map[string]*Value{}, map[string]*Value{}
	}
	first, taken := s.byID[v.ID]
	switch {
	case !taken:
		s.byID[v.ID] = &v
	case first != nil && first.Text != v.Text:
		s.byID[v.ID] = nil
	}
	if s.byMask[v.Mask] == nil {
		s.byMask[v.Mask], s.masks = &v, nil
	}
	if s.byText[v.Text] == nil {
		s.byText[v.Text], s.texts = &v, nil
	}
}

// Values lists what was masked.
func (s *Set) Values() []Value {
	var all []Value
	for _, v := range s.byText {
		all = append(all, *v)
	}
	for _, v := range s.byMask {
		if s.byText[v.Text] != v {
			all = append(all, *v)
		}
	}
	return all
}

// Clone returns a Set for another goroutine.
func (s *Set) Clone() *Set {
	if s == nil {
		return nil
	}
	return &Set{byMask: maps.Clone(s.byMask), byText: maps.Clone(s.byText), byID: maps.Clone(s.byID)}
}

// MaskOf returns the mask that a value has, or "".
func (s *Set) MaskOf(text string) string {
	if s == nil || s.byText[text] == nil {
		return ""
	}
	return s.byText[text].Mask
}

func (s *Set) maskFinder() *finder {
	if s.masks == nil {
		s.masks = newFinder(slices.Collect(maps.Keys(s.byMask)))
	}
	return s.masks
}

// masksIn cannot fail, since masks are short.
func (s *Set) masksIn(text string) []found {
	all, _ := s.maskFinder().all(text, nil)
	return all
}

// Outside drops the spans that lie within a mask. One guard must not take another's mask for a finding.
func (s *Set) Outside(text string, spans []abi.Span) []abi.Span {
	if s.Len() == 0 || len(spans) == 0 {
		return spans
	}
	masks := s.masksIn(text)
	return slices.DeleteFunc(spans, func(span abi.Span) bool {
		i, _ := slices.BinarySearchFunc(masks, span.End, func(m found, end int) int { return m.end() - end })
		return i < len(masks) && masks[i].start <= span.Start
	})
}

// Find returns each place where one of the values stands in the clear.
func (s *Set) Find(text string) ([]abi.Span, error) {
	if s.Len() == 0 {
		return nil, nil
	}
	if s.texts == nil {
		s.texts = newFinder(slices.Collect(maps.Keys(s.byText)))
	}
	places, err := s.texts.all(text, standsApart)
	var spans []abi.Span
	for _, p := range places {
		spans = append(spans, abi.Span{Start: p.start, End: p.end(), Label: s.byText[p.literal].Label})
	}
	return s.Outside(text, spans), err
}

// maxDepth bounds the masks within masks that are undone, as where an address holds a name that was masked first.
const maxDepth = 4

// Restore puts back the values that a tool's calls may have, or with no tool those that the answer may have.
func (s *Set) Restore(text, tool string) string { return s.restore(text, tool, maxDepth) }

func (s *Set) restore(text, tool string, depth int) string {
	if s.Len() == 0 || depth == 0 {
		return text
	}
	var out strings.Builder
	copied := 0
	for _, m := range s.masksIn(text) {
		v := s.byMask[m.literal]
		if s.byID[v.ID] == nil || !v.restoresFor(tool) {
			continue
		}
		out.WriteString(text[copied:m.start])
		out.WriteString(s.restore(v.Text, tool, depth-1))
		copied = m.end()
	}
	if copied == 0 {
		return text
	}
	return out.String() + text[copied:]
}

// Growth returns at most how many bytes Restore adds to a text, apart from masks within masks.
func (s *Set) Growth(text string) (bytes int) {
	if s.Len() == 0 {
		return 0
	}
	for _, m := range s.masksIn(text) {
		if v := s.byMask[m.literal]; v.Restore {
			bytes += len(v.Text)
		}
	}
	return bytes
}

// Left returns the masks with an id that a text holds, or seems to. live is true if one is of this Set, even if mangled.
func (s *Set) Left(text string, shapes Shapes) (others []string, live bool) {
	if s.Len() > 0 && (len(s.masksIn(text)) > 0 || ids(text, s.hasID)) {
		return nil, true
	}
	for _, shape := range shapes {
		for _, m := range shape.FindAllStringSubmatch(text, -1) {
			label := ""
			if i := shape.SubexpIndex("label"); i >= 0 {
				label = m[i]
			}
			if s.isMask(label, m[shape.SubexpIndex("id")]) {
				others = append(others, m[0])
			}
		}
	}
	return others, false
}

func (s *Set) hasID(id string) bool {
	_, ok := s.byID[strings.ToLower(id)]
	return ok
}

// isMask tells a mask from code such as rows[MAX_COUNT]: it has a proper id, or nearly one after a label that is in use.
func (s *Set) isMask(label, id string) bool {
	isProper := len(id) == idLength && ids(id, func(string) bool { return true })
	if isProper && label == strings.ToUpper(label) {
		return true
	}
	if s.Len() == 0 || !isProper && !strings.ContainsAny(id, "0123456789") {
		return false
	}
	for _, v := range s.byMask {
		if strings.EqualFold(v.Label, label) {
			return true
		}
	}
	return false
}
