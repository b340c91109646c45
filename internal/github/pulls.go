package github

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"felipe/hitl"
	"felipe/internal/pull"
)

// A batch is a query with a fixed number of slots, each for one pull request in any repository.
// Slot i takes $o<i>, $r<i> and $n<i>, is switched on by $on<i>, and answers as p<i>.
type batch struct {
	query string
	slots int
}

func newBatch(name, fragment, fragments, variables string, slots int) batch {
	var declared, fields strings.Builder
	for i := range slots {
		fmt.Fprintf(&declared, `$o%[1]d: String = "", $r%[1]d: String = "", $n%[1]d: Int = 0, $on%[1]d: Boolean = false, `, i)
		fmt.Fprintf(&fields, "p%[1]d: repository(owner: $o%[1]d, name: $r%[1]d) @include(if: $on%[1]d) { pullRequest(number: $n%[1]d) { ...%[2]s } }\n", i, fragment)
	}
	return batch{fmt.Sprintf("query %s(%s%s) {\n%s}%s", name, declared.String(), variables, fields.String(), fragments), slots}
}

// Mergeability and checks are slow for GitHub to work out, so few snapshots fit in its ten seconds.
// A single one has a query of its own, as its cost in points follows the number of slots.
var (
	manyBriefs    = newBatch("Briefs", "BriefFields", briefFields, "", 100)
	fewBriefs     = newBatch("Briefs", "BriefFields", briefFields, "", 25)
	manySnapshots = newBatch("Snapshots", "SnapshotFields", snapshotFields, "$checksAfter: String", 10)
	oneSnapshot   = newBatch("Snapshots", "SnapshotFields", snapshotFields, "$checksAfter: String", 1)
)

// A Found is one answer of a batch, which can fail while the others do not.
type Found[T any] struct {
	Value T
	Err   error
}

// Briefs reads pull requests, in the order asked. One that does not exist has ErrNotFound.
func (c *Client) Briefs(ctx context.Context, refs []hitl.Ref) []Found[pull.Brief] {
	b := manyBriefs
	if len(refs) <= fewBriefs.slots {
		b = fewBriefs
	}
	return runBatch(ctx, c, b, refs, func(n *pullNode, problems partial) (pull.Brief, error) { return n.brief(), problems.err() })
}

// Snapshots reads pull requests in full, in the order asked.
func (c *Client) Snapshots(ctx context.Context, refs []hitl.Ref) []Found[pull.Snapshot] {
	b := manySnapshots
	if len(refs) == 1 {
		b = oneSnapshot
	}
	convert := func(n *pullNode, problems partial) (pull.Snapshot, error) { return c.snapshot(ctx, n, problems) }
	found := runBatch(ctx, c, b, refs, convert)
	if len(refs) > 1 { // one enormous PR can make its whole batch time out
		readAgain(found, refs, func(f Found[pull.Snapshot]) bool { return tookTooLong(f.Err) },
			func(again []hitl.Ref) []Found[pull.Snapshot] { return runBatch(ctx, c, oneSnapshot, again, convert) })
	}
	return found
}

// readAgain replaces the answers that are wanting, and reports whether there were any.
func readAgain[T any](found []Found[T], refs []hitl.Ref, wanting func(Found[T]) bool, read func([]hitl.Ref) []Found[T]) bool {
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
				_ = c.sleep(ctx, time.Duration(tenths)*100*time.Millisecond) // if the context has ended, so does the read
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

func runBatch[T any](ctx context.Context, c *Client, b batch, refs []hitl.Ref, convert func(*pullNode, partial) (T, error)) []Found[T] {
	found := make([]Found[T], len(refs))
	var group errgroup.Group
	group.SetLimit(4)
	for start := 0; start < len(refs); start += b.slots {
		group.Go(func() error {
			chunk := refs[start:min(start+b.slots, len(refs))]
			v := vars{}
			for i, ref := range chunk {
				slot := strconv.Itoa(i)
				v["o"+slot], v["r"+slot], _ = strings.Cut(ref.Repo, "/")
				v["n"+slot], v["on"+slot] = ref.Number, true
			}
			var data map[string]struct{ PullRequest *pullNode }
			problems, err := splitPartial(c.query(ctx, b.query, v, &data))
			for i, ref := range chunk {
				slot, f := "p"+strconv.Itoa(i), &found[start+i]
				own, _ := problems.take(slot)
				switch node := data[slot].PullRequest; {
				case err != nil:
					f.Err = err
				case node != nil:
					f.Value, f.Err = convert(node, own)
				case len(own) > 0:
					f.Err = own.err()
				default:
					f.Err = errNoAnswer
				}
				f.Err = wrap(f.Err, "read %s", ref)
			}
			return nil
		})
	}
	_ = group.Wait() // each slot has its own error
	return found
}
