package chain

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"sync/atomic"
)

// Namesakes are the entries of one stage, name, tools and when. Their IDs differ only in a closing number, and their
// counters and approvals are stored under those IDs. Numbered by position, an entry would lose its own when another is
// added above it. So the store keeps a roster of what each number last stood for, and every replica, restart and hook
// call numbers the entries by that. With no roster the numbers are the positions.
type namesakes struct {
	stem   string
	guards []*guard
	// ids is nil until the roster has been read.
	ids atomic.Pointer[[]string]
}

// traits are digests of an entry's settings, by their keys. A roster is a JSON list of them.
type traits map[string]string

func groupNamesakes(chain []*guard) {
	groups := map[string]*namesakes{}
	for _, g := range chain {
		stem := g.ID[:strings.LastIndexByte(g.ID, ' ')+1]
		if groups[stem] == nil {
			groups[stem] = &namesakes{stem: stem}
		}
		g.namesakes = groups[stem]
		g.namesakes.guards = append(g.namesakes.guards, g)
	}
}

// storedID returns the ID under which the store holds a guard's counters and approvals.
func (h *Policies) storedID(ctx context.Context, g *guard) (string, error) {
	n := g.namesakes
	if n == nil {
		return g.ID, nil
	}
	ids := n.ids.Load()
	if ids == nil {
		enrolled, err := h.enrol(ctx, n)
		if err != nil {
			return "", err
		}
		n.ids.CompareAndSwap(nil, &enrolled)
		ids = n.ids.Load()
	}
	return (*ids)[slices.Index(n.guards, g)], nil
}

// enrolAll puts a version on its rosters before the next replaces it, since the store may hold counts from before there
// were any. It gives up on a store that is down.
func (h *Policies) enrolAll(ctx context.Context, l *loaded) {
	for _, chain := range l.chains {
		for _, g := range chain {
			if _, err := h.storedID(ctx, g); err != nil {
				return
			}
		}
	}
}

// enrol needs no lock: all who enrol the same entries come to the same numbers, from the old roster or from the new.
func (h *Policies) enrol(ctx context.Context, n *namesakes) ([]string, error) {
	key := fmt.Sprintf("roster-v1:%x", sha256.Sum256([]byte(n.stem)))
	stored, err := h.store.Get(ctx, key)
	var roster []traits
	if stored != nil {
		err = json.Unmarshal(stored, &roster)
	}
	if err != nil {
		return nil, err
	}
	var entries []traits
	for _, g := range n.guards {
		entries = append(entries, traitsOf(g))
	}
	var ids []string
	for i, place := range places(entries, roster) {
		if place < 0 {
			place = len(roster)
			roster = append(roster, nil)
		}
		roster[place] = entries[i]
		ids = append(ids, fmt.Sprint(n.stem, place+1))
	}
	encoded, err := json.Marshal(roster)
	if err == nil && !slices.Equal(encoded, stored) {
		err = h.store.Put(ctx, key, encoded, 0)
	}
	return ids, err
}

// numberMark begins the digest of a number.
const numberMark = "#"

func traitsOf(g *guard) traits {
	var config map[string]json.RawMessage
	_ = json.Unmarshal(g.Config, &config)
	t := traits{"": fmt.Sprintf("%.8x", sha256.Sum256(fmt.Append(nil, g.Guard.Guard, g.Action, g.Scope, g.Background)))}
	for key, value := range config {
		t[key] = fmt.Sprintf("%.8x", sha256.Sum256(value))
		if strings.ContainsAny(string(value[:1]), "-0123456789") {
			t[key] = numberMark + t[key]
		}
	}
	return t
}

// likeness counts the settings that two entries share. A number counts for less, since a limit is what gets tuned,
// while a window is what tells two limits apart.
func (t traits) likeness(other traits) int {
	const identical = 1 << 30
	if maps.Equal(t, other) {
		return identical
	}
	shared := 0
	for key, digest := range t {
		switch {
		case digest != other[key]:
		case strings.HasPrefix(digest, numberMark):
			shared++
		default:
			shared += 2
		}
	}
	return shared
}

// places gives each entry its index in the roster, the most alike first, or -1 if none is left for it.
func places(entries, roster []traits) []int {
	type pair struct{ entry, place, likeness int }
	var pairs []pair
	for i, entry := range entries {
		for j, enrolled := range roster {
			pairs = append(pairs, pair{i, j, entry.likeness(enrolled)})
		}
	}
	sort.SliceStable(pairs, func(i, j int) bool { return pairs[i].likeness > pairs[j].likeness })
	found := slices.Repeat([]int{-1}, len(entries))
	taken := make([]bool, len(roster))
	for _, p := range pairs {
		if found[p.entry] < 0 && !taken[p.place] {
			found[p.entry] = p.place
			taken[p.place] = true
		}
	}
	return found
}
