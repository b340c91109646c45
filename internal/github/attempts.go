package github

import (
	"context"
	"strings"

	"felipe/internal/pull"
)

// attemptField is new in GraphQL. An Enterprise Server that lacks it refuses the whole query.
const attemptField = "runAttempt"

// query fills in what data there is, also when it returns an error. It leaves attemptField out once the server has
// turned out not to know it.
func (c *Client) query(ctx context.Context, query string, variables vars, data any) error {
	if !c.lacksAttempts.Load() {
		err := c.retriedQuery(ctx, query, variables, data)
		if !mentions(err, "'runattempt' doesn't exist") {
			return err
		}
		c.lacksAttempts.Store(true)
	}
	return c.retriedQuery(ctx, strings.ReplaceAll(query, " "+attemptField, ""), variables, data)
}

// withAttempts asks the REST API for the attempts that such a server left out, where they matter.
func (c *Client) withAttempts(ctx context.Context, repo string, checks pull.Checks) (pull.Checks, error) {
	for _, run := range checks.Rerunnable() {
		if run.Attempt > 0 {
			continue
		}
		var state workflowRunState
		if err := c.get(ctx, workflowRunPath(repo, run.ID), &state); err != nil && !Refused(err) {
			return pull.Checks{}, wrap(err, "read workflow run %d in %s", run.ID, repo)
		}
		for i := range checks.List {
			if checks.List[i].Run.ID == run.ID {
				checks.List[i].Run.Attempt = state.Attempt
			}
		}
	}
	return checks, nil
}
