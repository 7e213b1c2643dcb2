package guest

import "context"

type inlineKey struct{}

// WithInline makes a check run its background guards before it returns, so that a tool that
// measures a policy sees each of their results and cannot overflow their queue.
func WithInline(ctx context.Context) context.Context {
	return context.WithValue(ctx, inlineKey{}, true)
}

// Inline reports whether ctx comes from WithInline.
func Inline(ctx context.Context) bool { return ctx.Value(inlineKey{}) != nil }
