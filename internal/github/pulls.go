package github

import (
	"context"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

// Each kind of batch comes in two sizes, the smaller first, as a query's cost in points follows its number of
// slots. Mergeability and checks are slow for GitHub to work out, so few snapshots fit in its ten seconds.
var (
	briefBatches = [2]batch{
		newBatch("Briefs", "BriefFields", briefFields, "", 25),
		newBatch("Briefs", "BriefFields", briefFields, "", 100),
	}
	snapshotBatches = [2]batch{
		newBatch("Snapshots", "SnapshotFields", snapshotFields, "$checksAfter: String, $actsAfter: String", 1),
		newBatch("Snapshots", "SnapshotFields", snapshotFields, "$checksAfter: String, $actsAfter: String", 10),
	}
)

// A Found is one answer of a batch, which can fail while the others do not.
type Found[T any] struct {
	Value T
	Err   error
}

// Briefs reads pull requests, in the order asked. One that does not exist has ErrNotFound.
func (c *Client) Briefs(ctx context.Context, refs []hitl.Ref) []Found[pull.Brief] {
	convert := func(n *pullNode, problems partial) (pull.Brief, error) { return n.brief(), problems.err() }
	return batchReader[pull.Brief]{c, briefBatches, convert}.readAll(ctx, refs)
}

// Snapshots reads pull requests in full, in the order asked.
func (c *Client) Snapshots(ctx context.Context, refs []hitl.Ref) []Found[pull.Snapshot] {
	convert := func(n *pullNode, problems partial) (pull.Snapshot, error) { return c.snapshot(ctx, n, problems) }
	return batchReader[pull.Snapshot]{c, snapshotBatches, convert}.readAll(ctx, refs)
}

// readAgain replaces the answers that are wanting, and reports whether there were any.
func readAgain[T any](
	found []Found[T], refs []hitl.Ref, wanting func(Found[T]) bool, read func([]hitl.Ref) []Found[T],
) bool {
	var at []int
	var again []hitl.Ref
	for i, f := range found {
		if wanting(f) {
			at, again = append(at, i), append(again, refs[i])
		}
	}
	if len(again) == 0 {
		return false
	}
	for i, f := range read(again) {
		found[at[i]] = f
	}
	return true
}

// Snapshot reads one pull request in full.
func (c *Client) Snapshot(ctx context.Context, ref hitl.Ref) (pull.Snapshot, error) {
	found := c.Snapshots(ctx, []hitl.Ref{ref})[0]
	return found.Value, found.Err
}

// SettledSnapshots is Snapshots, asked again for about fifteen seconds where mergeability is unknown.
func (c *Client) SettledSnapshots(ctx context.Context, refs []hitl.Ref) []Found[pull.Snapshot] {
	found := c.Snapshots(ctx, refs)
	for _, tenths := range []int{2, 3, 5, 10, 10, 20, 30, 30, 40} {
		if !readAgain(found, refs, func(f Found[pull.Snapshot]) bool { return f.Err == nil && !f.Value.Settled() },
			func(again []hitl.Ref) []Found[pull.Snapshot] {
				// If the context has ended, so does the read.
				_ = c.sleep(ctx, time.Duration(tenths)*100*time.Millisecond)
				return c.Snapshots(ctx, again)
			}) {
			break
		}
	}
	return found
}

// SettledSnapshot is SettledSnapshots for one pull request.
func (c *Client) SettledSnapshot(ctx context.Context, ref hitl.Ref) (pull.Snapshot, error) {
	found := c.SettledSnapshots(ctx, []hitl.Ref{ref})[0]
	return found.Value, found.Err
}
