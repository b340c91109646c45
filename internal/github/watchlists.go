package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

const watchFields = `
fragment WatchFields on Repository {
  watchlist: object(expression: "` + watchlist.Ref + `") { oid ... on Commit { message } }
}`

const watchlistQuery = `query Watchlist($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) { nameWithOwner isArchived ...WatchFields }
}` + watchFields

const watchlistsQuery = `query Watchlists($owner: String!, $size: Int!, $after: String) {
  repositoryOwner(login: $owner) {
    repositories(first: $size, after: $after, orderBy: {field: PUSHED_AT, direction: DESC}) {
      pageInfo { hasNextPage endCursor }
      nodes { nameWithOwner isArchived pushedAt ...WatchFields }
    }
  }
}` + watchFields

type watchNode struct{ Oid, Message string }

type watchedRepoNode struct {
	NameWithOwner string
	IsArchived    bool
	PushedAt      time.Time
	Watchlist     watchNode
}

// A Watchlist is a repository's list at one moment.
type Watchlist struct {
	watchlist.List
	Repo     string // its present name
	Archived bool
	Err      error // the list is in a format that this version cannot read
	commit   string
}

func (n watchedRepoNode) watchlist() Watchlist {
	list, err := watchlist.Parse(n.Watchlist.Message)
	return Watchlist{List: list, Repo: n.NameWithOwner, Archived: n.IsArchived, Err: err, commit: n.Watchlist.Oid}
}

// Watchlist reads one repository's list.
func (c *Client) Watchlist(ctx context.Context, repo string) (Watchlist, error) {
	var data struct{ Repository watchedRepoNode }
	err := c.query(ctx, watchlistQuery, repoVars(repo), &data)
	return data.Repository.watchlist(), wrap(err, "read the watch list of %s", repo)
}

// Watchlists reads the lists of an owner's repositories, a hundred in a request. It may leave out those to which
// nobody has pushed since then.
func (c *Client) Watchlists(ctx context.Context, owner string, since time.Time) ([]Watchlist, error) {
	type data struct {
		RepositoryOwner *struct{ Repositories connection[watchedRepoNode] }
	}
	var lists []Watchlist
	err := eachPage(ctx, c, watchlistsQuery, vars{"owner": owner}, 100, func(d *data, p partial) (string, error) {
		// Felipe cannot have merged anything where it may not read the contents.
		if d.RepositoryOwner == nil || !p.forbidden() {
			return "", cmp.Or(p.err(), ErrNotFound)
		}
		page := d.RepositoryOwner.Repositories
		recent := false
		for _, n := range page.Nodes {
			lists = append(lists, n.watchlist())
			recent = n.PushedAt.IsZero() || n.PushedAt.After(since)
		}
		if !recent {
			return "", nil
		}
		return page.next(), nil
	})
	return lists, wrap(err, "read the watch lists of %s", owner)
}

// UpdateWatchlist applies change to the newest list, and stores the result if it differs. change is called again
// whenever another machine was quicker.
func (c *Client) UpdateWatchlist(ctx context.Context, repo string, change func(*watchlist.List)) error {
	const attempts = 6
	for attempt := 1; ; attempt++ {
		now, err := c.Watchlist(ctx, repo)
		if err != nil {
			return err
		}
		before := now.Message()
		if now.Err == nil {
			change(&now.List)
		}
		if now.Message() == before {
			return wrap(now.Err, "change the watch list of %s", repo)
		}
		if lost, err := c.storeWatchlist(ctx, now); !lost {
			return err
		} else if attempt == attempts { // no refusal, as it may well work at the next pass
			return fmt.Errorf("change the watch list of %s: %s", repo, Message(err))
		}
		if err := c.sleep(ctx, time.Duration(attempt)*firstPause); err != nil {
			return err
		}
	}
}

// storeWatchlist reports whether it lost to another change.
func (c *Client) storeWatchlist(ctx context.Context, l Watchlist) (lost bool, err error) {
	var parents []string
	if l.commit != "" {
		parents = append(parents, l.commit)
	}
	commit, err := c.CreateCommit(ctx, l.Repo, l.Message(), EmptyTree, parents...)
	if err != nil {
		return false, err
	}
	ref := GitRef{Name: watchlist.Ref, SHA: commit.SHA}
	if l.commit == "" {
		err = c.CreateRef(ctx, l.Repo, ref)
		return errors.Is(err, ErrRefExists), err
	}
	err = c.AdvanceRef(ctx, l.Repo, ref)
	return Status(err) == http.StatusUnprocessableEntity, err
}

// watch is what a list says about a pull request. A break is over as soon as its checks pass on the base's tip,
// though resume has yet to say so.
func (c *Client) watch(ctx context.Context, pr pull.Brief, n watchNode) (pull.Watch, error) {
	list, unreadable := watchlist.Parse(n.Message)
	if unreadable != nil {
		return pull.Watch{Unknown: unreadable.Error()}, nil //nolint:nilerr // it blocks the merge, and not the read
	}
	w := pull.Watch{Merge: list.Find(pr.PR.Number), Break: list.Broken(pr.Base)}
	for _, past := range list.Outages {
		if past.Base == pr.Base {
			w.Outages = append(w.Outages, past)
		}
	}
	if w.Break == nil || pr.State != pull.Open || pr.BaseTip == "" {
		return w, nil
	}
	tip, err := c.Checks(ctx, pr.PR.Repo, pr.BaseTip)
	if tip.Passed(w.Break.Checks...) {
		w.Outages = append(w.Outages, watchlist.Outage{Base: pr.Base, Since: w.Break.At, Until: c.Now()})
		w.Break = nil
	}
	return w, err
}
