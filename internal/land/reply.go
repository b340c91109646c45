package land

import (
	"context"
	"fmt"

	"felipe/hitl"
	"felipe/internal/github"
)

func (j *job) reply(ctx context.Context, v view) error {
	for _, d := range v.repliesDue() {
		if err := j.replyTo(ctx, v.pr.PR, d); github.Refused(err) {
			j.log.Warn().Err(err).Msg("the thread gets no reply")
		} else if err != nil {
			return err
		}
		j.tried[d.key()] = true
	}
	return nil
}

// replyTo resolves a mended thread first. The reply then shows that both are done, and a thread that is open in
// spite of it was opened again by somebody.
func (j *job) replyTo(ctx context.Context, pr hitl.Ref, d pendingReply) error {
	r := d.record
	m := hitl.Marker{Kind: kindReply, Target: r.Target, Re: r.comment.ID}
	if r.ending() == answered {
		const declined = "The agent changed nothing for this thread; [its report](%s) says why. " +
			"If you disagree, reply here, and it gets the thread again."
		return j.GitHub.Reply(ctx, pr, d.thread, m.Comment(fmt.Sprintf(declined, r.comment.URL)))
	}
	var err error
	if !d.thread.Resolved {
		err = j.GitHub.Resolve(ctx, d.thread)
	}
	switch {
	case err == nil:
		m.Key = string(resolved)
	case github.Refused(err):
		j.log.Warn().Err(err).Msg("the thread stays open")
	default:
		return err
	}
	const mended = "The agent had this thread when it made `%.7s`; see [its report](%s). " +
		"If that does not settle it, open the thread again."
	return j.GitHub.Reply(ctx, pr, d.thread, m.Comment(fmt.Sprintf(mended, r.To, r.comment.URL)))
}
