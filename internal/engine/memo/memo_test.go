package memo

import (
	"bytes"
	"strings"
	"testing"
)

func numbered(n int) Sum { return Begin("test").Int(n).End() }

func TestFieldsAreNotConfusedWhereverTheyAreCut(t *testing.T) {
	long := strings.Repeat("x", 2*shortField)
	seen := map[Sum][]string{}
	for _, fields := range [][]string{{}, {""}, {"", ""}, {"ab"}, {"a", "b"}, {"b", "a"}, {long, "a"}, {long + "a"}, {"a", long}} {
		sum := func() Sum {
			h := Begin("test")
			for _, field := range fields {
				h.Bytes([]byte(field))
			}
			return h.End()
		}
		first := sum()
		if other, taken := seen[first]; taken || sum() != first {
			t.Errorf("%q and %q", fields, other)
		}
		seen[first] = fields
	}
}

func TestATableStaysBoundedAndKeepsWhatIsInUse(t *testing.T) {
	var table Table
	note := make([]byte, 4<<10)
	table.Put(numbered(-1), []byte("in use"))
	table.Put(numbered(-2), []byte("left"))
	for n := range 4 * maxBytes / len(note) {
		table.Put(numbered(n), note)
		if got, _ := table.Get(numbered(-1)); string(got) != "in use" {
			t.Fatalf("lost after %d others", n)
		}
	}
	held := 0
	for i := range table.shards {
		held += len(table.shards[i].young.notes) + len(table.shards[i].old.notes)
	}
	if _, kept := table.Get(numbered(-2)); kept || held > maxBytes {
		t.Errorf("%d bytes held, the unused note among them: %t", held, kept)
	}
}

func TestASealedNoteOpensOnlyWithTheHalfOfTheKeyThatIsNotKept(t *testing.T) {
	key, note := numbered(1), []byte("kim@example.org")
	sealed := Seal(key, note)
	if opened, ok := Open(key, sealed); !ok || !bytes.Equal(opened, note) || bytes.Contains(sealed, note) {
		t.Errorf("%q opened as %q", sealed, opened)
	}
	if _, ok := Open(Sum{key[0], key[1]}, sealed); ok {
		t.Error("the table's half of the key opened it")
	}
}
