package mask

import (
	"maps"
	"slices"
)

// Gate passes a text on in pieces that never end inside a mask. The zero Gate knows no masks.
type Gate struct {
	masks map[string]bool
	find  *finder
	held  string
}

// NewGate knows the masks of a Set.
func NewGate(s *Set) *Gate {
	g := &Gate{}
	if s.Len() > 0 {
		for mask := range s.byMask {
			g.Know(mask)
		}
	}
	return g
}

// Know adds a mask.
func (g *Gate) Know(mask string) {
	if g.masks[mask] {
		return
	}
	if g.masks == nil {
		g.masks = map[string]bool{}
	}
	g.masks[mask], g.find = true, nil
}

// Pass takes more of the text, and returns all that is sure not to be the start of an unfinished mask.
func (g *Gate) Pass(more string) string {
	if g.masks == nil || more == "" {
		return more
	}
	if g.find == nil {
		g.find = newFinder(slices.Collect(maps.Keys(g.masks)))
	}
	text := g.held + more
	cut := g.find.unfinished(text)
	g.held = text[cut:]
	return text[:cut]
}
