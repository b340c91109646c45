package github

import "context"

// WaitIfPaused undoes [Promptly], for long work that ends in a last look of its own.
func WaitIfPaused(ctx context.Context) context.Context {
	return context.WithValue(ctx, promptKey{}, nil)
}
