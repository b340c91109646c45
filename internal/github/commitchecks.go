package github

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/pull"
)

// checksOfEachQuery has HistoryPage slots. Slot i takes $c<i>, is switched on by $on<i>, and answers as c<i>.
var checksOfEachQuery = func() string {
	var declared, fields strings.Builder
	for i := range HistoryPage {
		fmt.Fprintf(&declared, "$c%[1]d: GitObjectID, $on%[1]d: Boolean = false, ", i)
		fmt.Fprintf(&fields, "c%[1]d: object(oid: $c%[1]d) @include(if: $on%[1]d) { ...CheckFields }\n", i)
	}
	return fmt.Sprintf(`query ChecksOfEach($owner: String!, $name: String!, %s$checksAfter: String) {
  repository(owner: $owner, name: $name) { %s }
}`, declared.String(), fields.String()) + checkFields
}()

// ChecksOfEach is Checks for several commits, in the order asked. It takes a request for each HistoryPage of them.
func (c *Client) ChecksOfEach(ctx context.Context, repo string, shas []string) ([]pull.Checks, error) {
	var all []pull.Checks
	page := newPageSize(HistoryPage)
	for len(shas) > 0 {
		part := shas[:min(page.size, len(shas))]
		read, shrink, err := c.checksOfPage(ctx, repo, part)
		if shrink {
			page.shrink(len(part))
			continue
		}
		if err != nil {
			return nil, wrap(err, "read the checks of %.7s in %s", part[0], repo)
		}
		page.grow()
		all, shas = append(all, read...), shas[len(part):]
	}
	return all, nil
}

// checksOfPage sends one query, and reports whether to ask for fewer commits.
func (c *Client) checksOfPage(ctx context.Context, repo string, shas []string) (_ []pull.Checks, shrink bool, _ error) {
	v := repoVars(repo)
	for i, sha := range shas {
		v[fmt.Sprint("c", i)], v[fmt.Sprint("on", i)] = sha, true
	}
	var data struct{ Repository map[string]*commitNode }
	shrink, err := c.queryItems(ctx, len(shas), checksOfEachQuery, v, &data)
	problems, err := splitPartial(err)
	if !problems.forbidden() {
		err = problems.err()
	}
	if shrink || err != nil {
		return nil, shrink, err
	}
	all := make([]pull.Checks, len(shas))
	for i, sha := range shas {
		slot := fmt.Sprint("c", i)
		if barred, _ := problems.take(slot); len(barred) > 0 || data.Repository[slot] == nil {
			continue
		}
		all[i], err = c.checksFrom(ctx, repo, sha, data.Repository[slot])
		if err != nil {
			return nil, false, err
		}
	}
	return all, false, nil
}

// ChecksOfEachAt is ChecksOfEach as they stood at a time. Only a commit whose checks have changed since costs more.
func (c *Client) ChecksOfEachAt(
	ctx context.Context, repo string, shas []string, then time.Time,
) ([]pull.Checks, error) {
	all, err := c.ChecksOfEach(ctx, repo, shas)
	if err != nil {
		return nil, err
	}
	mayBeLater := func(check pull.Check) bool { return check.Finished.IsZero() || check.Finished.After(then) }
	for i, sha := range shas {
		if !slices.ContainsFunc(all[i].List, mayBeLater) {
			continue
		}
		all[i], err = c.ChecksAt(ctx, repo, sha, then)
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}
