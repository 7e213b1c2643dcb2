package meter

import (
	"bytes"
	"context"
	"testing"

	"github.com/tetratelabs/wazero"
	"pgregory.net/rapid"
)

func segment(at int, data string) code { return appendSized(code{0}.i32(at).op(opEnd), data) }

func TestJoiningDataKeepsTheMemory(t *testing.T) {
	h := newHost(t, wazero.NewRuntimeConfigInterpreter())
	seed(t)
	rapid.Check(t, func(t *rapid.T) {
		p, at := program(0, i32(0)), rapid.SampledFrom([]int{0, 100, 1<<16 - 200}).Draw(t, "start")
		for range rapid.IntRange(0, 8).Draw(t, "segments") {
			data := rapid.StringMatching(`[a-z]{0,5}`).Draw(t, "data")
			at += rapid.SampledFrom([]int{0, 1, 9, maxGap, maxGap + 1, -3, -40}).Draw(t, "gap")
			p, at = p.add(sectionData, segment(at, data)), at+len(data)
		}
		plain, plainErr := h.instantiate(p.binary())
		joined, err := h.instantiate(mustRewrite(t, p.binary()).Binary)
		if (err == nil) != (plainErr == nil) || err == nil && !bytes.Equal(memoryOf(plain), memoryOf(joined)) {
			t.Fatalf("%x: got %v, want %v, or memory differs", p.binary(), err, plainErr)
		}
		if err == nil {
			_, _ = plain.Close(context.Background()), joined.Close(context.Background())
		}
	})
}

func TestJoiningDataAloneLeavesTheRest(t *testing.T) {
	plain := func() parts { return program(0, i32(0)) }
	apart := plain().add(sectionData, segment(33000, "a"), segment(33003, "b"))
	want := plain().add(sectionData, segment(33000, "a\x00\x00b")).binary()
	if got, err := JoinData(apart.binary()); err != nil || !bytes.Equal(got, want) {
		t.Errorf("got %x, %v; want %x", got, err, want)
	}
	numbered := apart.add(sectionDataCount, number(2)).binary()
	if got, err := JoinData(numbered); err != nil || !bytes.Equal(got, numbered) {
		t.Errorf("got %x, %v; want %x", got, err, numbered)
	}
}

func TestDataIsJoinedUnlessItIsNumbered(t *testing.T) {
	p := program(0, i32(0)).add(sectionData, segment(33000, "a"), segment(33003, "b"))
	if got := mustRewrite(t, p.binary()).Binary; !bytes.HasSuffix(got, vector(segment(33000, "a\x00\x00b"))) {
		t.Errorf("not joined: %x", got)
	}
	if got := mustRewrite(t, p.add(sectionDataCount, number(2)).binary()).Binary; !bytes.HasSuffix(got, vector(p[sectionData]...)) {
		t.Errorf("joined: %x", got)
	}
}
