package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"felipe/internal/pull"
)

func restPull(it *item) fields {
	out := restIssue(it)
	delete(out, "pull_request")
	out["merged"], out["draft"] = it.pr.merge != nil, it.pr.draft
	out["head"] = fields{"ref": it.pr.branch, "sha": it.pr.head}
	out["base"] = fields{"ref": it.pr.base, "sha": it.pr.baseThen}
	if it.pr.stacked {
		out["stack"] = fields{"id": it.repo.id}
	}
	return out
}

func (c *call) getPull() reply { return answer(http.StatusOK, restPull(c.item)) }

func (c *call) createPull(in struct {
	Title, Body, Head, Base string
	Draft                   bool
}) reply {
	r := c.repo
	head, base := r.refs[heads+in.Head], r.refs[heads+in.Base]
	switch why := faultInTitled(in.Title, in.Body); {
	case why != "":
		return invalid(why)
	case head == "" || base == "":
		return invalid("head or base is invalid")
	case r.store.descends(base, head):
		return invalid("No commits between " + in.Base + " and " + in.Head)
	case slices.ContainsFunc(r.items, func(it *item) bool {
		return it.pr != nil && it.open && it.pr.from == r && it.pr.branch == in.Head && it.pr.base == in.Base
	}):
		return invalid("A pull request already exists for " + r.owner() + ":" + in.Head + ".")
	}
	proposed := &change{from: r, branch: in.Head, base: in.Base, draft: in.Draft}
	return answer(http.StatusCreated, restPull(r.addPR(in.Title, in.Body, proposed, c.act())))
}

type mergeRequest struct {
	SHA     string
	Method  pull.Method `json:"merge_method"`
	Subject string      `json:"commit_title"`
	Body    string      `json:"commit_message"`
}

const headMoved = "Head branch was modified. Review and try the merge again."

func (c *call) merge(in mergeRequest) reply {
	it, method := c.item, cmp.Or(in.Method, pull.MergeCommit)
	switch why := it.whyNotMerge(method, c.repo.role(c.Login) == Admin); {
	case it.open && in.SHA != "" && in.SHA != it.pr.head:
		return refuse(http.StatusConflict, headMoved)
	case it.pr.stacked:
		return refuse(http.StatusMethodNotAllowed,
			"A stacked pull request must be merged with the asynchronous merge API.")
	case why != "":
		return refuse(http.StatusMethodNotAllowed, why)
	}
	if err := it.merge(in, c.act()); err != nil {
		return refuse(http.StatusMethodNotAllowed, err.Error())
	}
	return answer(http.StatusOK, fields{"merged": true, "sha": it.pr.merge.Commit})
}

func (c *call) mergeAsync(in mergeRequest) reply {
	job := &asyncMerge{status: "merged"}
	if in.SHA != "" && in.SHA != c.item.pr.head {
		job = &asyncMerge{"failed", headMoved}
	} else if err := c.item.mergeStack(in, c.act()); err != nil {
		job = &asyncMerge{"failed", err.Error()}
	}
	c.item.pr.job = job
	return answer(http.StatusAccepted, fields{"status": "pending", "details": fields{"uuid": fmt.Sprint(c.item.id)}})
}

func (c *call) getMergeAsync() reply {
	if job := c.item.pr.job; job != nil && c.id() == c.item.id {
		return answer(http.StatusOK, fields{"status": job.status, "details": fields{"message": job.message}})
	}
	return notFound()
}

func restReview(r *Review) fields {
	return fields{
		"id":           r.ID,
		"body":         r.Body,
		"user":         restUser(r.Author),
		"state":        r.Verdict,
		"commit_id":    r.Head,
		"submitted_at": r.At,
	}
}

func (c *call) listReviews() reply { return page(c, c.item.pr.reviews, restReview) }

// unprocessable has the shape of a review's refusal, whose errors are plain strings.
func unprocessable(why string) reply {
	return answer(http.StatusUnprocessableEntity, fields{"message": "Unprocessable Entity", "errors": []string{why}})
}

func (c *call) createReview(in struct {
	Head        string `json:"commit_id"`
	Event, Body string
	Comments    []LineComment
}) reply {
	it, st := c.item, c.repo.store
	head := cmp.Or(in.Head, it.pr.head)
	verdicts := map[string]Verdict{
		"APPROVE":         Approved,
		"REQUEST_CHANGES": ChangesRequested,
		"COMMENT":         Commented,
		"":                Unsubmitted,
	}
	verdict := verdicts[in.Event]
	own := strings.EqualFold(c.Login, it.opened.by)
	switch why := faultIn("-", in.Body); {
	case verdict == "" || st.commit(head) == nil:
		return unprocessable("The event or the commit is not valid")
	case why != "":
		return unprocessable(why)
	case own && verdict == Approved:
		return unprocessable("Can not approve your own pull request")
	case own && verdict == ChangesRequested:
		return unprocessable("Can not request changes on your own pull request")
	}
	fork, _ := st.since(it.baseTip(), head)
	for _, l := range in.Comments {
		switch why := faultIn(l.Body, l.Body); {
		case why != "":
			return unprocessable(why)
		case !slices.Contains(it.paths(head), l.Path):
			return unprocessable("Path could not be resolved")
		case !st.inDiff(fork, head, l.Path, l.Line):
			return unprocessable("Line could not be resolved")
		}
	}
	return answer(http.StatusOK, restReview(it.review(head, verdict, in.Body, in.Comments, c.act())))
}

func (c *call) dismissReview(in struct{ Message string }) reply {
	for _, r := range c.item.pr.reviews {
		switch {
		case r.ID != c.id():
			continue
		case in.Message == "":
			return unprocessable("A message is required to dismiss a pull request review.")
		case r.Verdict != Approved && r.Verdict != ChangesRequested:
			return unprocessable("Can not dismiss a " + strings.ToLower(string(r.Verdict)) + " pull request review")
		}
		r.Verdict = Dismissed
		c.item.record("review_dismissed", "", c.act())
		return answer(http.StatusOK, restReview(r))
	}
	return notFound()
}

func (c *call) requestReviewers(in struct{ Reviewers []string }) reply {
	for _, login := range in.Reviewers {
		if strings.EqualFold(login, c.item.opened.by) {
			return refuse(http.StatusUnprocessableEntity, "Review cannot be requested from pull request author.")
		}
		if _, named := c.repo.roles[strings.ToLower(login)]; !named && !isApp(login) {
			return refuse(http.StatusUnprocessableEntity, "Reviews may only be requested from collaborators.")
		}
	}
	for _, login := range in.Reviewers {
		c.item.request(login, c.act())
	}
	return answer(http.StatusCreated, restPull(c.item))
}

func (c *call) removeReviewers(in struct{ Reviewers []string }) reply {
	for _, login := range in.Reviewers {
		c.item.unrequest(login, c.act())
	}
	return answer(http.StatusOK, restPull(c.item))
}

func (c *call) listLineComments() reply {
	var all []Comment
	first := map[int64]int64{}
	for _, t := range c.item.pr.threads {
		all = append(all, t.Comments...)
		for _, answer := range t.Comments[1:] {
			first[answer.ID] = t.Comments[0].ID
		}
	}
	return page(c, c.recent(all), func(said Comment) fields {
		out := restComment(said)
		out["in_reply_to_id"] = orNull(first[said.ID])
		return out
	})
}

func (c *call) createReply(in newPost) reply {
	if why := faultIn(in.Body, in.Body); why != "" {
		return invalid(why)
	}
	for _, t := range c.item.pr.threads {
		if t.Comments[0].ID == c.id() {
			return answer(http.StatusCreated, restComment(c.item.reply(t, in.Body, c.act())))
		}
	}
	return notFound()
}
