package github

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

	"felipe/hitl"
)

// outageAfter is how many PRs in a row must time out, each asked for alone, before the rest are given up.
const outageAfter = 3

// A batch is a query with a fixed number of slots, each for one pull request in any repository.
// Slot i takes $o<i>, $r<i> and $n<i>, is switched on by $on<i>, and answers as p<i>.
type batch struct {
	query string
	slots int
}

func newBatch(name, fragment, fragments, variables string, slots int) batch {
	var declared, fields strings.Builder
	for i := range slots {
		fmt.Fprintf(&declared, `$o%[1]d: String = "", $r%[1]d: String = "", `+
			`$n%[1]d: Int = 0, $on%[1]d: Boolean = false, `, i)
		fmt.Fprintf(&fields, "p%[1]d: repository(owner: $o%[1]d, name: $r%[1]d) @include(if: $on%[1]d) "+
			"{ pullRequest(number: $n%[1]d) { ...%[2]s } }\n", i, fragment)
	}
	query := fmt.Sprintf("query %s(%s%s) {\n%s}%s", name, declared.String(), variables, fields.String(), fragments)
	return batch{query, slots}
}

// A batchReader reads many pull requests in few queries.
type batchReader[T any] struct {
	client  *Client
	batches [2]batch // the smaller first
	convert func(*pullNode, partial) (T, error)
}

// A wanted is one pull request, with the place for its answer.
type wanted[T any] struct {
	ref   hitl.Ref
	found *Found[T]
}

func (r batchReader[T]) readAll(ctx context.Context, refs []hitl.Ref) []Found[T] {
	found := make([]Found[T], len(refs))
	byToken := map[string][]wanted[T]{}
	for i, ref := range refs {
		var installation string
		if r.client.IsApp() { // its token reaches only one owner
			installation = ownerOf(ref.Repo)
		}
		byToken[installation] = append(byToken[installation], wanted[T]{ref, &found[i]})
	}
	var group errgroup.Group
	group.SetLimit(4)
	for owner, all := range byToken {
		for chunk := range slices.Chunk(all, r.batches[1].slots) {
			group.Go(func() error {
				r.readChunk(inRepo(ctx, owner), chunk)
				return nil
			})
		}
	}
	_ = group.Wait() // each answer has its own error
	for i, ref := range refs {
		found[i].Err = wrap(found[i].Err, "read %s", ref)
	}
	return found
}

// readChunk asks for ever fewer at a time while GitHub gives up: one enormous PR can time a whole batch out.
func (r batchReader[T]) readChunk(ctx context.Context, todo []wanted[T]) {
	next := newPageSize(len(todo))
	timeouts := 0
	for len(todo) > 0 {
		part := todo[:min(next.size, len(todo))]
		shrink, err := r.read(ctx, part)
		if shrink {
			next.shrink(len(part))
			continue
		}
		if err == nil {
			next.grow()
		}
		if tookTooLong(err) && !tooHeavy(err) {
			timeouts++
		} else {
			timeouts = 0
		}
		if timeouts == outageAfter {
			part = todo
		}
		if err != nil {
			for _, w := range part {
				w.found.Err = err
			}
		}
		todo = todo[len(part):]
	}
}

// read sends one query and fills in its answers. The error is of the whole query.
func (r batchReader[T]) read(ctx context.Context, part []wanted[T]) (shrink bool, err error) {
	b := r.batches[0]
	if len(part) > b.slots {
		b = r.batches[1]
	}
	v := vars{}
	for i, w := range part {
		slot := strconv.Itoa(i)
		v["o"+slot], v["r"+slot], _ = strings.Cut(w.ref.Repo, "/")
		v["n"+slot] = w.ref.Number
		v["on"+slot] = true
	}
	var data map[string]struct{ PullRequest *pullNode }
	shrink, err = r.client.queryItems(ctx, len(part), b.query, v, &data)
	problems, err := splitPartial(err)
	if shrink || err != nil {
		return shrink, err
	}
	for i, w := range part {
		slot := "p" + strconv.Itoa(i)
		own, _ := problems.take(slot)
		switch node := data[slot].PullRequest; {
		case node != nil:
			w.found.Value, w.found.Err = r.convert(node, own)
		case len(own) > 0:
			w.found.Err = own.err()
		default:
			w.found.Err = errNoAnswer
		}
	}
	return false, nil
}
