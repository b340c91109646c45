package git

import (
	"context"
	"errors"
	"fmt"

	"felipe/internal/text"
)

// MayPush asks the server whether the token may push, and sends it nothing. That is the only way to learn
// without a write what a token, and not its account, may do. The error is ErrRefused if it may not.
func (r *Repo) MayPush(ctx context.Context) error {
	_, err := use(ctx, r, "ask for the right to push", func(c *clone) (struct{}, error) {
		return struct{}{}, r.cache.retry(ctx, func() error {
			_, err := c.run(ctx, command{online: true, args: []string{
				"push", "--dry-run", "--no-verify", "--", r.url, ":refs/felipe/no-such-ref",
			}})
			return err
		})
	})
	if f, ok := errors.AsType[*failure](err); ok && errorMatches(f, forbidden) && !errorMatches(f, serverTrouble) {
		return fmt.Errorf("%w: %s", ErrRefused, text.Head(text.Line(f.stderr), 600))
	}
	return err
}
