package land

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/pull"
)

// maxIdleAnswers is how often on one head an App's comments may get a turn that changes nothing. Some
// Apps reply to every comment, and so to every report.
const maxIdleAnswers = 2

// The kinds of finding that are no review and no thread.
const (
	plainComment = "Comment"
	instruction  = "Instruction"
)

// A finding is a comment, a review or a thread with something in it that no turn has dealt with.
type finding struct {
	Kind     string
	Path     string
	Line     int
	Outdated bool
	Remarks  []remark // for a thread, the earlier ones too
	keys     []string // of the new ones
}

// raised lists all that asks for something, dealt with or not.
func (t conversation) raised() []finding {
	var all []finding
	for _, c := range t.Comments {
		if r, ok := t.remark("c", c); ok {
			kind := plainComment
			if m, _ := hitl.ParseMarker(c.Body); m.Kind == hitl.KindInstruction {
				kind = instruction
			}
			all = append(all, finding{Kind: kind, Remarks: []remark{r}})
		}
	}
	for i, review := range t.Reviews {
		approves := func(later pull.Review) bool { return later.State == "APPROVED" && later.Author == review.Author }
		stands := review.State != "DISMISSED" && !slices.ContainsFunc(t.Reviews[i:], approves)
		if r, ok := t.remark("r", review.Comment); ok && stands {
			all = append(all, finding{Kind: "Review", Remarks: []remark{r}})
		}
	}
	for _, thread := range t.Threads {
		if !thread.Resolved {
			all = append(all, finding{
				Kind: "Thread", Path: thread.Path, Line: thread.Line, Outdated: thread.Outdated,
				Remarks: t.threadRemarks(thread),
			})
		}
	}
	return all
}

// findings lists what is open on a head.
func (t conversation) findings(head string) []finding {
	all := t.raised()
	botNoise := t.botNoise(head, all)
	var open []finding
	for _, f := range all {
		for _, r := range f.Remarks {
			if _, done := t.answerTo(r.key()); !done && !botNoise(r) {
				f.keys = append(f.keys, r.key())
			}
		}
		if len(f.keys) > 0 {
			open = append(open, f)
		}
	}
	return open
}

// botNoise recognises an App's casual remark that is not worth a turn: on this head the agent has already
// found nothing to change for the same words; or for maxIdleAnswers others of that App's, and this one
// follows a report so closely that it is a reply.
func (t conversation) botNoise(head string, all []finding) func(remark) bool {
	authors := map[string]string{}
	for _, f := range all {
		for _, r := range f.Remarks {
			if r.casual {
				authors[r.id] = r.By
			}
		}
	}
	idle, same := map[string]int{}, map[string]bool{}
	for _, r := range t.records {
		if r.ending() != answered || r.Head != head {
			continue
		}
		apps := map[string]bool{}
		for _, key := range r.Seen {
			id, words, _ := strings.Cut(key, "-")
			apps[authors[id]], same[authors[id]+" "+words] = true, true
		}
		for app := range apps {
			idle[app]++
		}
	}
	return func(r remark) bool {
		follows := func(report record) bool {
			return !r.at.Before(report.comment.At) && r.at.Sub(report.comment.At) < lag
		}
		echoes := idle[r.By] >= maxIdleAnswers && slices.ContainsFunc(t.records, follows)
		return r.casual && (echoes || same[r.By+" "+r.words])
	}
}

// A pendingReply is a thread that a turn dealt with, and that has not been told so.
type pendingReply struct {
	thread pull.Thread
	record record
}

func (d pendingReply) key() string {
	return fmt.Sprint("reply ", d.thread.ID, " ", d.record.comment.ID)
}

// pendingReplies leaves out a thread in which more has been said since: that is a finding again.
func (t conversation) pendingReplies() []pendingReply {
	var all []pendingReply
	for _, thread := range t.Threads {
		d, whole := pendingReply{thread: thread}, true
		for _, r := range t.threadRemarks(thread) {
			answer, done := t.answerTo(r.key())
			whole = whole && done
			if answer.comment.ID > d.record.comment.ID {
				d.record = answer
			}
		}
		told := slices.ContainsFunc(thread.Comments, func(c pull.Comment) bool {
			m, _ := hitl.ParseMarker(c.Body)
			return m.Kind == kindReply && m.Re == d.record.comment.ID && strings.EqualFold(c.Author, t.Self)
		})
		if whole && !told && (d.record.ending() == changed || d.record.ending() == answered && !thread.Resolved) {
			all = append(all, d)
		}
	}
	return all
}
