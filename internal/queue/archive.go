package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// archiveLasts is well within [plan.UndoWindow], so whatever has changed since is among the recent issues.
const archiveLasts = 24 * time.Hour

// An Archive remembers the closed and unlabelled issues that no pass reads any more: a hold on one of them still
// stands. It is safe for concurrent use, and can serve many passes.
type Archive struct {
	mu            sync.Mutex
	since, readAt time.Time
	threads       []*Thread
}

// activeSince returns the closed and unlabelled threads on which anything happened since then.
func (a *Archive) activeSince(ctx context.Context, q *Queue, since time.Time) ([]*Thread, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := q.gh.Now()
	if !since.Before(a.since) && now.Sub(a.readAt).Abs() < archiveLasts {
		return a.threads, nil
	}
	since = since.Add(-now.Sub(since)) // twice as far, or each older PR would have it all read again
	threads, err := q.Closed(ctx, since)
	if err != nil {
		return nil, err
	}
	unlabelled, err := q.unlabelledSince(ctx, since)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(threads, func(t *Thread) bool { return t.Err != nil }) {
		a.since, a.readAt = since, now
	}
	threads = slices.DeleteFunc(threads, func(t *Thread) bool {
		return len(t.Words)+len(t.Rulings) == 0 && t.markedBy == "" && t.Err == nil
	})
	a.threads = slices.Concat(threads, unlabelled)
	return a.threads, nil
}

// closedAbout lists a PR's closed and unlabelled threads, some of them twice.
func (q *Queue) closedAbout(ctx context.Context, pr pull.Brief) ([]*Thread, error) {
	if q.cfg.QueueRepo == "" {
		return nil, nil
	}
	threads, err := q.folded.Get("", func() ([]*Thread, error) {
		self, err := q.gh.Login(ctx)
		if err != nil {
			return nil, err
		}
		unlabelled, err := q.unlabelledSince(ctx, q.gh.Now().Add(-plan.UndoWindow))
		return slices.Concat(q.foldClosed(ctx, self, q.recent), unlabelled), err
	})
	if err != nil {
		return nil, err
	}
	if q.gh.Now().Sub(pr.CreatedAt) > plan.UndoWindow-time.Hour {
		old, err := q.Archive.activeSince(ctx, q, pr.CreatedAt)
		if err != nil {
			return nil, err
		}
		threads = slices.Concat(threads, old)
	}
	return slices.DeleteFunc(slices.Clone(threads), func(t *Thread) bool { return !t.PR.SamePR(pr.Target) }), nil
}

// addClosed adds what a PR's closed issues hold: operators' words, and when Felipe first decided. It fails if one is
// unreadable.
func (q *Queue) addClosed(ctx context.Context, facts *plan.StopFacts, pr pull.Brief, said pull.Conversation) error {
	threads, err := q.closedAbout(ctx, pr)
	if err != nil {
		return err
	}
	for _, listed := range threads {
		t, err := q.readWhole(ctx, listed, said)
		if err != nil {
			return err
		}
		facts.Words = append(facts.Words, t.Words...) // a word that is there twice does no harm
		if at := t.decidedAt(); !at.IsZero() && (facts.DecidedAt.IsZero() || at.Before(facts.DecidedAt)) {
			facts.DecidedAt = at
		}
	}
	return nil
}

func (t *Thread) decidedAt() time.Time {
	if i := slices.IndexFunc(t.Rulings, func(r hitl.Ruling) bool { return r.Kind == hitl.KindDecision }); i >= 0 {
		return t.Rulings[i].At
	}
	return time.Time{}
}

// readWhole reads a closed thread again if the listing may have missed a hold in it. The listing has no reactions and
// nothing from the PR, which matters where the issue closed before Felipe could answer. And it does not follow a
// Felipe that signs in as another account.
func (q *Queue) readWhole(ctx context.Context, listed *Thread, said pull.Conversation) (*Thread, error) {
	felipe, err := q.gh.Login(ctx)
	if err := cmp.Or(listed.Err, err); err != nil {
		return nil, err
	}
	if listed.unlabelled {
		return q.readUnlabelled(ctx, felipe, listed)
	}
	if other := listed.markedBy; other != "" {
		if trusted, err := q.Roles.MayEnqueue(ctx, listed.operatorRepo(), felipe, other); !trusted {
			return listed, err
		}
		felipe = other
	} else if listed.Phase == hitl.Done || listed.decidedAt().IsZero() {
		return listed, nil
	}
	return q.refold(ctx, felipe, listed, &said)
}

// refold reads a listed thread's issue afresh, and folds it with what was said on the PR.
func (q *Queue) refold(ctx context.Context, felipe string, listed *Thread, said *pull.Conversation) (*Thread, error) {
	issue, err := q.gh.Issue(ctx, listed.Issue.Ref, q.cfg.QueueLabel)
	if errors.Is(err, github.ErrNotFound) {
		return listed, nil
	} else if err != nil {
		return nil, err
	}
	t := newThread(issue)
	t.PR, t.box, t.said = listed.PR, listed.box, said
	q.fold(ctx, felipe, t)
	t.Words = append(t.Words, listed.Words...) // with those on its siblings
	return t, t.Err
}
