package audit

import (
	"context"
	"encoding/binary"
	"encoding/hex"
	"math/rand/v2"
	"strings"
)

// RequestHeader carries a request's id, both ways.
const RequestHeader = "X-Request-Id"

const maxRequestID = 200

// IsRequestID reports whether a caller's id is fit for a header and a log: short, and of visible ASCII.
func IsRequestID(id string) bool {
	isInvisible := func(r rune) bool { return r <= ' ' || r > '~' }
	return id != "" && len(id) <= maxRequestID && !strings.ContainsFunc(id, isInvisible)
}

// RequestID returns the caller's id if that is fit, and otherwise a new one.
func RequestID(given string) string {
	if IsRequestID(given) {
		return given
	}
	var random [8]byte
	binary.LittleEndian.PutUint64(random[:], rand.Uint64()) //nolint:gosec // An id grants nothing, and callers may choose their own.
	return "req_" + hex.EncodeToString(random[:])
}

type requestKey struct{}

// WithRequest gives RequestID(given) to the trails that begin under the returned context, unless ctx already has an id.
func WithRequest(ctx context.Context, given string) context.Context {
	if requestOf(ctx) != "" {
		return ctx
	}
	return context.WithValue(ctx, requestKey{}, RequestID(given))
}

func requestOf(ctx context.Context) string {
	id, _ := ctx.Value(requestKey{}).(string)
	return id
}
