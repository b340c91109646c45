package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"felipe/internal/hooks"
	"felipe/internal/proc"
	"felipe/internal/text"
)

// ErrAborted means that a hook with on_error = "abort" failed.
var ErrAborted = errors.New("a hook stopped land")

// A result is what hooks are told about a loop, in Autoland's words.
type result string

const (
	resultStarted    result = "started"
	resultPushed     result = "pushed"
	resultNoChange   result = "no_change"
	resultMerged     result = "merged"
	resultUnexpected result = "unexpected_response"
	resultError      result = "error"
)

// mayAbort reports whether a hook can stop a turn or a merge.
func (s setup) mayAbort() bool {
	return slices.ContainsFunc(s.hooks, func(h hooks.Hook) bool { return h.Event == hooks.LoopStart && h.Abort })
}

// withHooks runs one loop, a turn or the merge, between its hooks. They run in a checkout of the base, so
// nothing that the PR changes is run.
func (j *job) withHooks(ctx context.Context, v view, body func() (step, result, error)) (step, error) {
	j.loops++
	if len(v.setup.hooks) == 0 {
		s, _, err := body()
		return s, err
	}
	tree, err := j.Git.Repo(v.pr.CloneURL).Checkout(ctx, v.pr.BaseTip)
	if err != nil {
		return step{}, fmt.Errorf("check out %s for the hooks: %w", v.pr.Base, err)
	}
	defer j.discard(tree)

	var s step
	var r result
	err = j.runHooks(ctx, v, tree.Dir, hooks.LoopStart, resultStarted)
	if err == nil {
		s, r, err = body()
	}
	if err != nil {
		r = resultError
	}
	// These clean up, so they run after a stop too. Each has its own deadline.
	return s, errors.Join(err, j.runHooks(context.WithoutCancel(ctx), v, tree.Dir, hooks.LoopEnd, r))
}

func (j *job) runHooks(ctx context.Context, v view, dir string, e hooks.Event, r result) error {
	env := append(proc.Env(j.Settings.Environ, j.Secrets),
		"AUTOLAND_HOOK_EVENT="+string(e), "AUTOLAND_HOOK_RESULT="+string(r),
		"AUTOLAND_HOOK_LOOP_INDEX="+strconv.Itoa(j.loops), "AUTOLAND_HOOK_PR_NUMBER="+strconv.Itoa(v.pr.PR.Number))
	for _, h := range v.setup.hooks {
		if h.Event != e {
			continue
		}
		run := proc.Cmd{Argv: h.Command, Dir: dir, Env: env, Timeout: h.Timeout, Tethered: true, Secrets: j.Secrets}
		passed := j.beforeHook(ctx, v, h)
		var out proc.Result
		err := withSlot(ctx, j.hookRuns, func() (err error) { out, err = proc.Run(ctx, run); return err })
		printed := text.Tail(j.Secrets.Redact(text.Line(string(out.Stdout))), 2000)
		j.log.Debug().Str("hook", h.Name).Str("stdout", printed).Msg(string(e))
		switch {
		case ctx.Err() != nil:
			return context.Cause(ctx)
		case err != nil && h.Abort:
			return errors.Join(fmt.Errorf("%w: %q at %s: %w", ErrAborted, h.Name, e, err), j.noteAbort(ctx, v, h))
		case err != nil:
			j.log.Warn().Str("hook", h.Name).Err(err).Msg("a hook failed, and land goes on")
		default:
			passed()
		}
	}
	return nil
}
