package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"felipe/internal/text"
)

var (
	// ErrLease means that the branch is not where the push expected it: somebody else moved it.
	ErrLease = errors.New("somebody else moved the branch")
	// ErrRefused means that the server's rules or the token's permissions forbid the push.
	ErrRefused = errors.New("the server refused the push")
)

// A Push moves one branch, by force if need be, but only from where the caller saw it.
type Push struct {
	URL    string // of a fork; empty means this repository
	Branch string
	Commit string
	Expect string // where the branch is now; empty means that it must not exist
}

var (
	forbidden = regexp.MustCompile(`\[remote rejected\]|returned error: 40[34]|HTTP 40[34]|repository '.*' not found`)
	// A rule that forbids a push has other words.
	unpermitted = regexp.MustCompile(`returned error: 403|HTTP 403|without .workflows?. (permission|scope)`)
	// These rejections are the server's own trouble, not its verdict.
	serverTrouble = regexp.MustCompile(
		`(?i)\[remote rejected\] \((fail|unpack|cannot lock|internal|missing necessary|fatal error)|rate limit`)
)

// Push succeeds if the branch ends up at the commit, whoever put it there. The error is ErrLease,
// ErrRefused, ErrUnknownCommit if the commit was made in a cache that is gone, or one that may clear.
func (r *Repo) Push(ctx context.Context, p Push) error {
	_, err := use(ctx, r, fmt.Sprintf("push %.7s to %q", p.Commit, p.Branch), func(c *clone) (struct{}, error) {
		p.URL = cmp.Or(p.URL, r.url)
		if _, err := parseURL(p.URL); err != nil {
			return struct{}{}, err
		}
		if err := checkSHAs(p.Commit, cmp.Or(p.Expect, p.Commit)); err != nil {
			return struct{}{}, err
		}
		if _, err := c.git(ctx, "check-ref-format", p.ref()); exited(err, 1) {
			return struct{}{}, fmt.Errorf("%w: that is no valid name for a branch", ErrRefused)
		} else if err != nil {
			return struct{}{}, err
		}
		if err := c.need(ctx, p.Commit); err != nil {
			return struct{}{}, err
		}
		return struct{}{}, r.cache.retry(ctx, func() error { return c.push(ctx, p) })
	})
	return err
}

func (p Push) ref() string { return "refs/heads/" + p.Branch }

func (c *clone) push(ctx context.Context, p Push) error {
	_, err := c.run(ctx, command{online: true, args: []string{
		"push", "--no-verify", "--no-thin", "--force-with-lease=" + p.ref() + ":" + p.Expect,
		"--", p.URL, p.Commit + ":" + p.ref(),
	}})
	var f *failure
	if !errors.As(err, &f) {
		return err
	}
	// The reply may be all that was lost, and git's words for a race vary with who noticed it.
	now, unread := c.remoteBranch(ctx, p)
	switch {
	case unread == nil && now == p.Commit:
		return nil
	case unread == nil && now != p.Expect, strings.Contains(f.stderr, "(stale info)"):
		return ErrLease
	case errorMatches(err, forbidden) && !errorMatches(err, serverTrouble):
		return refusal(f)
	}
	return err
}

func refusal(f *failure) error {
	err := fmt.Errorf("%w: %s", ErrRefused, text.Head(text.Line(f.stderr), 600))
	if unpermitted.MatchString(f.stderr) {
		return fmt.Errorf("%w; the token needs write on Contents, and on Workflows to change a workflow", err)
	}
	return err
}

// remoteBranch returns where the server has the branch, or nothing if it has none.
func (c *clone) remoteBranch(ctx context.Context, p Push) (string, error) {
	out, err := c.run(ctx, command{online: true, args: []string{"ls-remote", "--heads", "--", p.URL, p.ref()}})
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, "\t"+p.ref()+"\n"); ok {
			return id, err
		}
	}
	return "", err
}
