package match

import "encoding/binary"

// scoutDepth is how many characters an attempt is followed for. More would give fewer candidates, but more states.
const scoutDepth = 13

// lanes is how many sets of candidates a text has. Further members of a sieve share them.
const lanes = 8

// A tracker follows the attempts of one engine for a scout. It may see a match where there is none, but misses none.
type tracker interface {
	// begin returns the state of an attempt that starts after one of the neighbours, or false if none can.
	begin(after neighbour) (uint32, bool)
	// track moves an attempt on by a character. The note is that of an attempter's state.
	track(from uint32, r rune) (to, note uint32, err error)
}

// A scout begins an attempt of every tracker at every character, all in one step of its automaton. An attempt that
// matches, or lasts for scoutDepth characters, makes its start a candidate. Following it further would multiply the states.
//
// A state's key is the last character's kind, and then the attempts under way. Its note has a bit for each lane that has
// gained a candidate, and above those a bit for each number of characters that a candidate lies back.
type scout struct {
	*dfa
	attempter *attempter
	trackers  []tracker
	starts    [len(neighbours)]state
}

// An underway is an attempt in a scout's key.
type underway struct {
	state          uint32
	tracker, depth uint16
}

const underwaySize = 8

func readUnderway(key string) underway {
	packed := load64(key)
	return underway{uint32(packed), uint16(packed >> 32), uint16(packed >> 48)}
}

func (u underway) appendTo(key []byte) []byte {
	return binary.LittleEndian.AppendUint64(key, uint64(u.state)|uint64(u.tracker)<<32|uint64(u.depth)<<48)
}

func newScout(t *attempter, trackers []tracker) *scout {
	s := &scout{attempter: t, trackers: trackers}
	s.dfa = newDFA(t.alphabet, s.follow)
	for after := range s.starts {
		s.starts[after] = s.intern([]byte{byte(after)}, 0)
	}
	return s
}

// follow is the rule.
func (s *scout) follow(buf []byte, key string, r rune) (next []byte, note uint32, err error) {
	attempts := make([]underway, 0, 32)
	for i := 1; i < len(key); i += underwaySize {
		attempts = append(attempts, readUnderway(key[i:]))
	}
	for i, t := range s.trackers {
		if first, ok := t.begin(neighbour(key[0])); ok {
			attempts = append(attempts, underway{state: first, tracker: uint16(i)})
		}
	}
	next = append(buf, byte(neighbourOf(r)))
	for _, u := range attempts {
		to, news, err := s.trackers[u.tracker].track(u.state, r)
		switch {
		case err != nil:
			return nil, 0, err
		case news == attemptOver:
		case news != 0 || u.depth+1 == scoutDepth:
			note |= 1<<(u.tracker%lanes) | 1<<(lanes+u.depth)
		default:
			next = underway{to, u.tracker, u.depth + 1}.appendTo(next)
		}
	}
	return next, note, nil
}
