package model

import (
	"encoding/binary"
	"math"

	"github.com/guardrail/guardrail/internal/engine/memo"
)

// Memory keeps each sentence's nearest topic, so that a conversation's old sentences are not embedded again.
// The zero Memory keeps nothing.
type Memory struct {
	Table *memo.Table
	// Stem stands for the guard and the tenant.
	Stem memo.Sum
}

// about returns the Memory for one set of topics.
func (m Memory) about(topics [][]string) Memory {
	key := topicsKey(topics)
	m.Stem = m.Stem.Then(memo.Begin("topics").Bytes(key[:]).End())
	return m
}

func (m Memory) key(sentence string) memo.Sum {
	return m.Stem.Then(memo.Begin("sentence").Text(sentence).End())
}

func (m Memory) recall(sentence string) (_ Piece, known bool) {
	if m.Table == nil {
		return Piece{}, false
	}
	note, known := m.Table.Get(m.key(sentence))
	if !known {
		return Piece{}, false
	}
	score := math.Float64frombits(binary.LittleEndian.Uint64(note))
	return Piece{Score: score, Topic: int(binary.LittleEndian.Uint16(note[8:]))}, true
}

func (m Memory) remember(sentence string, nearest Piece) {
	if m.Table != nil {
		note := binary.LittleEndian.AppendUint64(nil, math.Float64bits(nearest.Score))
		m.Table.Put(m.key(sentence), binary.LittleEndian.AppendUint16(note, uint16(nearest.Topic)))
	}
}
