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
const maxDFAWeight = 16 << 20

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

	mu           sync.Mutex
	states       map[string]state // by key and note
	buf          []byte
	keys         []string
	used, weight int
}

func newDFA(a *alphabet, follow rule) *dfa {
	d := &dfa{alphabet: a, rule: follow, states: map[string]state{}}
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
	if d.weight > maxDFAWeight {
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
	d.weight += wideWeight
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
	d.weight += byState + len(key) + byCell*(leadingCells+d.narrow)
	if old := *d.table.Load(); d.used > len(old) {
		// Growing this way leaves the new part untouched, so the system need not provide it yet.
		table := append(make([]uint32, 0, min(4*d.used, d.used+maxDFAWeight/byCell/2)), old...)
		d.table.Store(new(table[:cap(table)]))
	}
	*d.cell(s - noteCell), *d.cell(s - indexCell) = note, uint32(len(d.keys))
	name := string(d.buf)
	d.states[name], d.keys = s, append(d.keys, name[:len(key)])
	return s
}

// A walk is the reading of a text by a dfa. It has come to text[at].
type walk struct {
	state state
	at    int
}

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
		*w = walk{next, w.at + size}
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
	*w = walk{s, i}
}

// runAbreast moves four walks over ASCII by up to n bytes each, for as long as all their next states are plain.
// One walk alone spends most of its time waiting for the table to be read.
func (d *dfa) runAbreast(w *[4]walk, text string, n int) {
	table, classes := *d.table.Load(), &d.ascii
	t0, t1, t2, t3 := text[w[0].at:][:n], text[w[1].at:][:n], text[w[2].at:][:n], text[w[3].at:][:n]
	s0, s1, s2, s3 := w[0].state, w[1].state, w[2].state, w[3].state
	i := 0
	for ; i < n; i++ {
		n0 := state(atomic.LoadUint32(&table[s0+state(classes[t0[i]])]))
		n1 := state(atomic.LoadUint32(&table[s1+state(classes[t1[i]])]))
		n2 := state(atomic.LoadUint32(&table[s2+state(classes[t2[i]])]))
		n3 := state(atomic.LoadUint32(&table[s3+state(classes[t3[i]])]))
		if !(n0 & n1 & n2 & n3).isPlain() {
			break
		}
		s0, s1, s2, s3 = n0, n1, n2, n3
	}
	*w = [4]walk{{s0, w[0].at + i}, {s1, w[1].at + i}, {s2, w[2].at + i}, {s3, w[3].at + i}}
}
