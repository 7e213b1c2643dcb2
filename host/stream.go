package host

import (
	"context"
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/guardrail/guardrail/abi"
	"github.com/guardrail/guardrail/internal/engine/chain"
	"github.com/guardrail/guardrail/internal/engine/format/wire"
)

// Stream is Output for an answer that arrives in pieces. It yields text as soon as no later piece can change it, and
// the rest once the whole has passed. An error is the last thing that it yields.
func (x *Exchange) Stream(ctx context.Context, pieces iter.Seq[string]) iter.Seq2[string, error] {
	return func(yield func(string, error) bool) {
		s := &streamed{exchange: x}
		for piece := range pieces {
			cleared, doomed := s.advance(ctx, piece)
			if doomed {
				// If the text so far passes after all, the stream goes on, held.
				if _, err := x.Output(ctx, s.whole.String()); err != nil {
					yield("", err)
					return
				}
			}
			if cleared != "" && !yield(cleared, nil) {
				return
			}
		}
		if rest, err := s.rest(ctx); rest != "" || err != nil {
			yield(rest, err)
		}
	}
}

// streamed is an answer that is arriving.
type streamed struct {
	exchange    *Exchange
	filter      *chain.Filter
	whole, sent strings.Builder
	// read counts the bytes that the filter has had.
	read int
}

func (s *streamed) advance(ctx context.Context, piece string) (cleared string, doomed bool) {
	s.exchange.mu.Lock()
	defer s.exchange.mu.Unlock()
	if s.exchange.engine == nil || s.whole.Len() > abi.MaxRequestBytes {
		return "", true
	}
	if s.filter == nil {
		s.filter = s.exchange.engine.Filter("")
	}
	s.whole.WriteString(piece)
	fresh := s.whole.String()[s.read:]
	// A piece may end inside a character.
	end := len(fresh)
	for start := max(0, end-utf8.UTFMax+1); start < end; start++ {
		if utf8.RuneStart(fresh[start]) && !utf8.FullRuneInString(fresh[start:]) {
			end = start
		}
	}
	s.read += end
	cleared = s.filter.Advance(ctx, []byte(fresh[:end]))
	s.sent.WriteString(cleared)
	return cleared, s.filter.Doomed()
}

func (s *streamed) rest(ctx context.Context) (string, error) {
	checked, err := s.exchange.Output(ctx, s.whole.String())
	if err != nil {
		return "", err
	}
	rest, continues := strings.CutPrefix(checked, s.sent.String())
	if !continues {
		return "", &GuardError{Stage: StageOutput, Err: wire.ErrReach}
	}
	return rest, nil
}
