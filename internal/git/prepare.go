package git

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/internal/proc"
)

// A Pair is a pull request as git sees it: the full SHAs of the base branch's tip and of the head.
// A fork's head can be fetched from the base repository.
type Pair struct{ Base, Head string }

func (p Pair) String() string { return fmt.Sprintf("%.7s...%.7s", p.Base, p.Head) }

// ErrUnrelated means that a pair has no history in common.
var ErrUnrelated = errors.New("the branches have no common history")

// A span is what is known of a prepared pair.
type span struct {
	mergeBase string
	baseTree  string
	headTree  string
	files     int // changed since the merge base, a rename counting as two
	pathBytes int // the length of their names
}

// pairsAtOnce bounds a command's arguments, and the listings that are in memory together.
const pairsAtOnce = 100

// Prepare fetches what Diff and TrialMerge need for all the pairs, and the files at paths in each Base:
// one fetch for commits, one for blobs, and none for what is cached. It only saves time, as every
// call fetches what it lacks. A pair that cannot be prepared is no error here; its own calls fail.
func (r *Repo) Prepare(ctx context.Context, pairs []Pair, paths ...string) error {
	if len(pairs) == 0 {
		return nil
	}
	_, err := use(ctx, r, "fetch", func(c *clone) (*preparation, error) { return c.prepare(ctx, pairs, paths) })
	return err
}

// MergeBase returns the commit that a pair's diff starts from.
func (r *Repo) MergeBase(ctx context.Context, p Pair) (string, error) {
	return use(ctx, r, "find the merge base of "+p.String(), func(c *clone) (string, error) {
		s, err := c.span(ctx, p)
		return s.mergeBase, err
	})
}

func (c *clone) span(ctx context.Context, p Pair) (span, error) {
	if s, ok := c.memo.spans.get(p); ok {
		return s, nil
	}
	done, err := c.prepare(ctx, []Pair{p}, nil)
	if err != nil {
		return span{}, err
	}
	return done.spans[p], done.failed[p]
}

// A preparation collects the outcome for each pair, and the blobs that they need.
type preparation struct {
	spans  map[Pair]span
	failed map[Pair]error
	blobs  []string
}

func (c *clone) prepare(ctx context.Context, pairs []Pair, paths []string) (*preparation, error) {
	prep := &preparation{spans: map[Pair]span{}, failed: map[Pair]error{}}
	var todo []Pair
	var bases, tips, heads []string
	for _, p := range pairs {
		if err := checkSHAs(p.Base, p.Head); err != nil {
			prep.failed[p] = err
			continue
		}
		bases = append(bases, p.Base)
		if s, ok := c.memo.spans.get(p); ok {
			prep.spans[p] = s
		} else {
			todo = append(todo, p)
			tips = append(tips, p.Base)
			heads = append(heads, p.Head)
		}
	}
	unknown, err := c.fetchCommits(ctx, tips, heads)
	if err != nil {
		return nil, err
	}
	for _, id := range unknown {
		bases = slices.DeleteFunc(bases, func(base string) bool { return base == id })
		todo = slices.DeleteFunc(todo, func(p Pair) bool {
			if p.Base != id && p.Head != id {
				return false
			}
			prep.failed[p] = fmt.Errorf("%w: %s", ErrUnknownCommit, id)
			return true
		})
	}
	for chunk := range slices.Chunk(todo, pairsAtOnce) {
		if err := c.surveyApart(ctx, chunk, prep); err != nil {
			return nil, err
		}
	}
	for _, base := range distinct(bases) {
		entries, _ := c.entries(ctx, base, paths) // an error here is for ReadFile to report
		for _, entry := range entries {
			if entry.hasBlob() {
				prep.blobs = append(prep.blobs, entry.ID)
			}
		}
	}
	if err := c.fetchBlobs(ctx, prep.blobs); err != nil {
		return nil, err
	}
	for p, s := range prep.spans {
		c.memo.spans.put(p, s)
	}
	return prep, nil
}

// surveyApart surveys pairs together, and if that fails, one by one to find whose fault it is.
func (c *clone) surveyApart(ctx context.Context, pairs []Pair, prep *preparation) error {
	err := c.survey(ctx, pairs, prep)
	switch {
	case err == nil, ctx.Err() != nil, damaged(err):
		return err
	case len(pairs) == 1:
		prep.failed[pairs[0]] = err
		return nil
	}
	for i := range pairs {
		if err := c.surveyApart(ctx, pairs[i:i+1], prep); err != nil {
			return err
		}
	}
	return nil
}

// survey works out, from trees alone and with two processes, which blobs the pairs need.
func (c *clone) survey(ctx context.Context, pairs []Pair, prep *preparation) error {
	spans, err := c.mergeBases(ctx, pairs)
	if err != nil {
		return err
	}
	var steps []step
	for i, p := range pairs {
		if from := spans[i].mergeBase; from != "" {
			steps = append(steps, step{from, p.Head}, step{from, p.Base})
		}
	}
	changes, err := c.changes(ctx, steps)
	if errors.Is(err, proc.ErrTooMuchOutput) && len(pairs) == 1 {
		changes, err = c.changes(ctx, steps[:1]) // a base that has moved this far is left to git's own fetching
	}
	if err != nil {
		return err
	}
	for i, p := range pairs {
		s := spans[i]
		if s.mergeBase == "" {
			prep.failed[p] = ErrUnrelated
			continue
		}
		head := changes[step{s.mergeBase, p.Head}]
		for _, f := range head {
			s.files++
			s.pathBytes += len(f.Path)
		}
		prep.spans[p] = s
		prep.blobs = append(prep.blobs, blobsToMerge(head, changes[step{s.mergeBase, p.Base}])...)
	}
	return nil
}

// mergeBases uses rev-parse, which unlike merge-base answers for many pairs at once.
func (c *clone) mergeBases(ctx context.Context, pairs []Pair) ([]span, error) {
	args := []string{"rev-parse"}
	for _, p := range pairs {
		args = append(args, p.Base+"^{tree}", p.Head+"^{tree}", p.Base+"..."+p.Head)
	}
	out, err := c.git(ctx, append(args, "--")...)
	if err != nil {
		return nil, err
	}
	// Each pair prints its two trees, its two commits, and each merge base after a caret.
	words := strings.Fields(out)
	spans := make([]span, len(pairs))
	for i := range spans {
		if len(words) < 4 {
			return nil, errors.New("git rev-parse: too few answers")
		}
		spans[i].baseTree, spans[i].headTree = words[0], words[1]
		for words = words[4:]; len(words) > 0 && words[0][0] == '^'; words = words[1:] {
			if spans[i].mergeBase == "" {
				spans[i].mergeBase = words[0][1:]
			}
		}
	}
	return spans, nil
}

// blobsToMerge lists the blobs that git reads to show the head's changes and merge them with the base's.
func blobsToMerge(head, base []File) (ids []string) {
	touched, grown := map[string]bool{}, map[string]bool{}
	for _, f := range head {
		ids = append(ids, f.blobs()...)
		touched[f.Path] = true
		for dir := path.Dir(f.Path); f.Status == Added && dir != "."; dir = path.Dir(dir) {
			grown[dir] = true
		}
	}
	// Git looks for the base's renames only if one might carry off a file or a folder that the head uses.
	renames := slices.ContainsFunc(base, func(f File) bool {
		return f.Status == Deleted && (touched[f.Path] || grown[path.Dir(f.Path)])
	})
	for _, f := range base {
		if touched[f.Path] || renames && (f.Status == Added || f.Status == Deleted) {
			ids = append(ids, f.blobs()...)
		}
	}
	return ids
}
