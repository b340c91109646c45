package sandbox

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

func restUser(login string) fields { return fields{"login": cmp.Or(login, "ghost")} }

func restComment(c Comment) fields {
	return fields{"id": c.ID, "body": c.Body, "user": restUser(c.Author), "created_at": c.At}
}

func restLabel(name string) fields { return fields{"name": name} }

func (it *item) restState() string {
	if it.open {
		return "open"
	}
	return "closed"
}

func restIssue(it *item) fields {
	out := fields{
		"id":         it.id,
		"number":     it.number,
		"title":      it.title,
		"body":       orNull(it.body),
		"state":      it.restState(),
		"html_url":   it.url(),
		"user":       restUser(it.opened.by),
		"created_at": it.opened.at,
		"labels":     each(it.labels, restLabel),
	}
	if it.pr != nil {
		out["pull_request"] = fields{"html_url": it.url()}
	}
	return out
}

// faultIn says what is wrong with a post, if anything is. Its title or body is required.
func faultIn(required, body string) string {
	switch {
	case strings.TrimSpace(required) == "":
		return "cannot be blank"
	case utf8.RuneCountInString(body) > 65536:
		return "Body is too long (maximum is 65536 characters)"
	}
	return ""
}

func faultInTitled(title, body string) string {
	if utf8.RuneCountInString(title) > 256 {
		return "title is too long (maximum is 256 characters)"
	}
	return faultIn(title, body)
}

func (c *call) since() time.Time {
	since, _ := time.Parse(time.RFC3339, c.param("since"))
	return since
}

func (c *call) listIssues() reply {
	state, since := cmp.Or(c.param("state"), "open"), c.since()
	listed := slices.DeleteFunc(byCreation(c.repo.items), func(it *item) bool {
		return state != "all" && state != it.restState() || it.updatedAt.Before(since)
	})
	slices.Reverse(listed)
	return page(c, listed, restIssue)
}

func byCreation(items []*item) []*item {
	return slices.SortedStableFunc(slices.Values(items), func(a, b *item) int {
		return a.opened.at.Compare(b.opened.at)
	})
}

type newPost struct {
	Title, Body string
	Labels      []string
}

func (c *call) createIssue(in newPost) reply {
	if why := faultInTitled(in.Title, in.Body); why != "" {
		return invalid(why)
	}
	if c.repo.role(c.Login) < Write {
		in.Labels = nil // in silence
	}
	return answer(http.StatusCreated, restIssue(c.repo.addItem(in.Title, in.Body, in.Labels, c.act())))
}

func (c *call) setState(in struct{ State string }) reply {
	switch why := c.item.whyNotReopen(); {
	case c.repo.role(c.Login) < Triage && !strings.EqualFold(c.Login, c.item.opened.by):
		return refuse(http.StatusForbidden, c.inaccessible())
	case in.State != "open" && in.State != "closed":
		return invalid("state must be open or closed")
	case in.State == "open" && why != "":
		return invalid(why)
	}
	c.item.setOpen(in.State == "open", c.act())
	return answer(http.StatusOK, restIssue(c.item))
}

func (c *call) recent(all []Comment) []Comment {
	since := c.since()
	return slices.DeleteFunc(all, func(said Comment) bool {
		return said.At.Before(since) && said.EditedAt.Before(since)
	})
}

func (c *call) listComments() reply { return page(c, c.recent(c.item.comments()), restComment) }

func (c *call) createComment(in newPost) reply {
	if why := faultIn(in.Body, in.Body); why != "" {
		return invalid(why)
	}
	return answer(http.StatusCreated, restComment(c.item.comment(in.Body, c.act()).Comment))
}

func (c *call) addLabels(in newPost) reply {
	for _, name := range in.Labels {
		c.item.addLabel(name, c.act())
	}
	return answer(http.StatusOK, each(c.item.labels, restLabel))
}

func (c *call) removeLabel() reply {
	if !c.item.removeLabel(c.arg, c.act()) {
		return refuse(http.StatusNotFound, "Label does not exist")
	}
	return answer(http.StatusOK, each(c.item.labels, restLabel))
}

func (c *call) listEvents() reply {
	events := slices.DeleteFunc(slices.Clone(c.item.timeline), func(e *Event) bool { return e.Kind == "commented" })
	return page(c, events, func(e *Event) fields {
		out := fields{"id": e.ID, "event": e.Kind, "actor": restUser(e.Author), "created_at": e.At}
		if e.Label != "" {
			out["label"] = restLabel(e.Label)
		}
		return out
	})
}
