package match

import (
	"encoding/binary"
	"errors"
	"sync"
	"sync/atomic"
	"unicode/utf8"
)

// errUnfit says that a text is better searched without an automaton.
var errUnfit = errors.New("the text does not suit the automaton")

// endOfText is read after a text's last character.
const endOfText rune = -1

// maxDFAWeight bounds the bytes of a dfa's states.
const maxDFAWeight = 32 << 20

// A state is the place of its row in a dfa's table. The place is odd if the state is plain and even if it has a note,
// and 0 stands for a state that is not yet known. So one bit says whether a search can just go on.
type state uint32

func (s state) isPlain() bool { return s&1 != 0 }

// A row has the next state for each class of ASCII, and these cells before them.
const (
	noteCell  = 1 + iota // what the state has to tell, or 0
	indexCell            // its place among the keys
	endCell              // the next state for endOfText

	leadingCells = iota
)

// A rule gives the state that follows another on a character: its note, and the key by which the rule will know it.
// It appends that to buf, and is called for one goroutine at a time.
type rule func(buf []byte, key string, r rune) (next []byte, note uint32, err error)

// A dfa is an automaton that builds its states as texts call for them. It is safe for concurrent use.
type dfa struct {
	*alphabet
	rule rule

	// A table that has been outgrown stays right as far as it goes, so readers take no lock.
	table atomic.Pointer[[]uint32]
	wide  atomic.Pointer[wideTable]
	full  atomic.Bool

	mu     sync.Mutex
	states map[string]state // by key and note
	buf    []byte
	keys   []string
	// used counts the cells, and room the bytes that are left for states.
	used, room int
}

func newDFA(a *alphabet, follow rule) *dfa {
	d := &dfa{alphabet: a, rule: follow, states: map[string]state{}, room: maxDFAWeight}
	d.table.Store(new([]uint32))
	d.wide.Store(newWideTable(1 << 8))
	return d
}

func (d *dfa) cell(at state) *uint32 { return &(*d.table.Load())[at] }

func (d *dfa) note(s state) uint32 { return atomic.LoadUint32(d.cell(s - noteCell)) }

// known returns the state that follows s on r, or 0.
func (d *dfa) known(s state, r rune) state {
	if r >= utf8.RuneSelf {
		return d.wide.Load().get(s, d.classOf(r))
	}
	return state(atomic.LoadUint32(d.narrowCell(s, r)))
}

func (d *dfa) narrowCell(s state, r rune) *uint32 {
	if r == endOfText {
		return d.cell(s - endCell)
	}
	return d.cell(s + state(d.ascii[r]))
}

// step returns the state that follows s on r, which may be endOfText.
func (d *dfa) step(s state, r rune) (state, error) {
	if next := d.known(s, r); next != 0 {
		return next, nil
	}
	return d.learn(s, r)
}

// learn asks the rule, and keeps its answer.
func (d *dfa) learn(s state, r rune) (state, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.room < 0 {
		d.full.Store(true)
		return 0, errUnfit
	}
	key, note, err := d.rule(d.buf[:0], d.keys[*d.cell(s - indexCell)], r)
	if err != nil {
		return 0, err
	}
	next := d.intern(key, note)
	if r < utf8.RuneSelf {
		atomic.StoreUint32(d.narrowCell(s, r), uint32(next))
		return next, nil
	}
	d.wide.Store(d.wide.Load().with(s, d.classOf(r), next))
	d.room -= wideWeight
	return next, nil
}

// intern returns the state with a key and a note. The caller has the lock, or the only reference to d.
func (d *dfa) intern(key []byte, note uint32) state {
	const byState, byCell = 80, 4
	d.buf = binary.LittleEndian.AppendUint32(key, note)
	if s, ok := d.states[string(d.buf)]; ok {
		return s
	}
	s := state(d.used + leadingCells)
	if s.isPlain() != (note == 0) {
		s++
	}
	d.used = int(s) + d.narrow
	d.room -= byState + len(key) + byCell*(leadingCells+d.narrow)
	if old := *d.table.Load(); d.used > len(old) {
		// Growing this way leaves the new part untouched, so the system need not provide it yet.
		table := append(make([]uint32, 0, min(4*d.used, d.used+maxDFAWeight/byCell/4)), old...)
		d.table.Store(new(table[:cap(table)]))
	}
	*d.cell(s - noteCell), *d.cell(s - indexCell) = note, uint32(len(d.keys))
	name := string(d.buf)
	d.states[name], d.keys = s, append(d.keys, name[:len(key)])
	return s
}

// A walk is the reading of a text by a dfa. It has come to text[at], and will stop at end.
type walk struct {
	state   state
	at, end int
}

func (w *walk) left() int { return w.end - w.at }

// run reads up to the end of text or a state with a note. It reports whether it had to learn a step, which ends it too.
func (d *dfa) run(w *walk, text string) (learnt bool, err error) {
	from := w.at
	if d.runKnown(w, text); w.at == len(text) || w.at > from && !w.state.isPlain() {
		return false, nil
	}
	r, size := utf8.DecodeRuneInString(text[w.at:])
	if r == utf8.RuneError && size == 1 { // RE2 has its own ways with invalid bytes
		return false, errUnfit
	}
	next, err := d.step(w.state, r)
	if err == nil {
		w.state, w.at = next, w.at+size
	}
	return true, err
}

// runKnown is run as far as the tables go.
func (d *dfa) runKnown(w *walk, text string) {
	table, wide, a := *d.table.Load(), d.wide.Load(), d.alphabet
	s, i := w.state, w.at
	for i < len(text) {
		var next state
		size := 1
		if c := text[i]; c < utf8.RuneSelf {
			next = state(atomic.LoadUint32(&table[s+state(a.ascii[c])]))
		} else if isIdeographAt(text, i) {
			next, size = wide.get(s, a.plane[rune(c&0xF)<<12|rune(text[i+1]&0x3F)<<6|rune(text[i+2]&0x3F)]), 3
		} else if r, n := utf8.DecodeRuneInString(text[i:]); n > 1 {
			next, size = wide.get(s, a.classOf(r)), n
		}
		// The wide table may know of a state that is newer than this table.
		if next == 0 || int(next)+a.narrow > len(table) {
			break
		}
		s, i = next, i+size
		if !s.isPlain() {
			break
		}
	}
	w.state, w.at = s, i
}
