package hooks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// An abort is a ref in the PRs' repository, so that every machine knows of it. Its name is the hook's key, then when it
// aborted and when land got past it, in Unix seconds: "…/9f86d081884c/1798518000-0" still stands.
const namespace = "refs/felipe/aborts/v1/"

// keepEnded is how long an abort that has ended is still kept out of the time that PRs have waited.
const keepEnded = 90 * 24 * time.Hour

type abort struct {
	ref          github.GitRef
	key          string
	since, until int64
}

func (a abort) name() string { return fmt.Sprintf("%s%s/%d-%d", namespace, a.key, a.since, a.until) }

// key tells a hook from the others. One that has a name keeps it when its command is edited.
func (h Hook) key() string {
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(string(h.Event)+"\x00"+h.Name)))
}

func parseAbort(ref github.GitRef) (abort, bool) {
	key, times, _ := strings.Cut(strings.TrimPrefix(ref.Name, namespace), "/")
	a := abort{ref: ref, key: key}
	_, err := fmt.Sscanf(times, "%d-%d", &a.since, &a.until)
	return a, err == nil
}

// Aborts is the record of one repository's hooks, at one moment.
type Aborts struct {
	gh   *github.Client
	repo string
	all  []abort
}

// ReadAborts takes one request.
func ReadAborts(ctx context.Context, gh *github.Client, repo string) (Aborts, error) {
	refs, err := gh.Refs(ctx, repo, namespace)
	record := Aborts{gh: gh, repo: repo}
	for _, ref := range refs {
		if a, ok := parseAbort(ref); ok {
			record.all = append(record.all, a)
		}
	}
	return record, err
}

// Stands reports whether a hook has aborted, and has not passed since.
func (r Aborts) Stands(h Hook) bool {
	return slices.ContainsFunc(r.all, func(a abort) bool { return a.key == h.key() && a.until == 0 })
}

// Failed records that a hook has aborted, unless that is on record. The record must have been read after the hook ran.
func (r Aborts) Failed(ctx context.Context, h Hook) error {
	if r.Stands(h) {
		return nil
	}
	commit, err := r.gh.EmptyCommit(ctx, r.repo, "felipe: a hook aborted")
	if err != nil {
		return err
	}
	a := abort{key: h.key(), since: commit.Committer.Date.Unix()}
	err = r.gh.CreateRef(ctx, r.repo, github.GitRef{Name: a.name(), SHA: commit.SHA})
	if errors.Is(err, github.ErrRefExists) {
		return nil
	}
	return err
}

// Passed ends a hook's aborts. The record must have been read before the hook ran.
func (r Aborts) Passed(ctx context.Context, h Hook) error {
	now := r.gh.Now()
	for _, a := range r.all {
		switch {
		case a.key != h.key(), a.until != 0 && now.Sub(time.Unix(a.until, 0)) < keepEnded:
			continue
		case a.until == 0:
			a.until = max(now.Unix(), a.since)
			err := r.gh.CreateRef(ctx, r.repo, github.GitRef{Name: a.name(), SHA: a.ref.SHA})
			if err != nil && !errors.Is(err, github.ErrRefExists) {
				return err
			}
		}
		if err := r.gh.DeleteRef(ctx, r.repo, a.ref.Name); err != nil {
			return err
		}
	}
	return nil
}

// Periods lists the times for which a hook stopped the PRs on a base. Only an abort that stands costs further requests.
func (r Aborts) Periods(ctx context.Context, pr pull.Brief) ([]plan.Period, error) {
	var periods []plan.Period
	for _, a := range r.all {
		s := plan.Period{Since: time.Unix(a.since, 0).UTC()}
		if a.until != 0 {
			s.Until = time.Unix(a.until, 0).UTC()
		} else if err := r.look(ctx, pr, a, &s); err != nil {
			return nil, err
		}
		periods = append(periods, s)
	}
	return periods, nil
}

// look finds the hook on the PR's base. If it is gone or switched off there, the period ended when the file changed.
func (r Aborts) look(ctx context.Context, pr pull.Brief, a abort, s *plan.Period) error {
	raw, err := r.gh.File(ctx, r.repo, pr.BaseTip, File)
	if err != nil && !errors.Is(err, github.ErrNotFound) {
		return err
	}
	hooks, parseErr := Parse(text.Decode(raw))
	i := slices.IndexFunc(hooks, func(h Hook) bool { return h.Abort && h.key() == a.key })
	switch {
	case parseErr != nil:
		s.Says = "a hook stopped land, and " + File + " can no longer be read"
	case i >= 0:
		s.Says = fmt.Sprintf("the hook %q stopped land, which has not got past it since", text.Head(hooks[i].Name, 80))
	default:
		changed, err := r.gh.LastChange(ctx, r.repo, pr.BaseTip, File)
		s.Until = slices.MaxFunc([]time.Time{s.Since, changed}, time.Time.Compare)
		return err
	}
	return nil
}
