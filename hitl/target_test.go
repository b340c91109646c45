package hitl_test

import (
	"errors"
	"testing"

	"felipe/hitl"
)

func TestFindRef(t *testing.T) {
	const url = "https://github.com/acme/app/pull/12"
	for _, c := range []struct {
		title, body string
		err         error
	}{
		{title: "Stuck: " + url},
		{title: "[HITL] acme/app#12", body: "Much like acme/app#13"},
		{body: "See [the change](" + url + "/files#diff-1)."},
		{body: "\ufeffCould not merge ACME/App#12.\r\nIt is at <" + url + ">"},
		{body: "**acme/app#12** and _acme/app#12_ and `acme/app#12`"},
		{body: "Repo: acme/app\nPR: #12"},
		{body: "- **Repo:** `acme/app`\r\n- **PR**:\u00a0#12\r\n\r\nLike acme/app#9."},
		{body: "repo: https://github.com/acme/app.git, pr: 12"},
		{body: "| Repository | acme/app |\n| PR | #12 |"},
		{body: "### Repository\n\nacme/app\n\n### PR number\n\n12"},
		{body: "<!-- for example acme/web#1 -->\nacme/app#12"},
		{body: "acme/app#12, see https://github.com/acme/app/issues/3"},
		{body: "1. Repo: acme/app\n2. PR #12"},
		{body: "**Repo:** acme/app **PR:** #12"},
		{body: "PR: " + url + "\nSupersedes https://github.com/acme/app/pull/9"},
		{body: "Repo: acme/app\n\n### Pull request\n\n1. " + url},
		{body: "Repo: acme/app\nURL: " + url + "\n\n## PR\n\n2 checks keep failing"},
		{body: "It mishandles `<!--`: " + url},
		{body: "Repo: acme/app\nPR: #3\n" + url, err: hitl.ErrManyRefs},
		{body: "Something broke in #12.", err: hitl.ErrNoRef},
		{body: "https://github.com.evil.example/acme/app/pull/12", err: hitl.ErrNoRef},
		{body: "https://notgithub.com/acme/app/pull/12", err: hitl.ErrNoRef},
		{body: "https://docs.example/guide/setup#12", err: hitl.ErrNoRef},
		{body: "acme/app#12345678901", err: hitl.ErrNoRef},
		{body: "acme/app#12 acme/app#13", err: hitl.ErrManyRefs},
		{title: "acme/app#12 or acme/web#12", body: url, err: hitl.ErrManyRefs},
		{body: "Repo: acme/app\nPR: #12\nPR: #13", err: hitl.ErrManyRefs},
	} {
		ref, err := hitl.FindRef("github.com", c.title, c.body)
		if !errors.Is(err, c.err) || err == nil && !ref.Is(hitl.Ref{Repo: "acme/app", Number: 12}) {
			t.Errorf("%q, %q: got %v, %v", c.title, c.body, ref, err)
		}
	}
}

func FuzzFindRef(f *testing.F) {
	f.Add("acme/app#12", "Repo: a/b\nPR: 3")
	f.Add("", "https://github.com/a/b.c/pull/9")
	f.Fuzz(func(t *testing.T, title, body string) {
		ref, err := hitl.FindRef("github.com", title, body)
		if err != nil {
			return
		}
		var back hitl.Ref
		if err := back.UnmarshalText([]byte(ref.String())); err != nil || back != ref || ref.Number < 1 {
			t.Errorf("%v reads back as %v, %v", ref, back, err)
		}
	})
}

func TestTargetOutlivesARename(t *testing.T) {
	renamed, other := first, first
	renamed.PR.Repo, other.RepoID = "acme/renamed", 8
	if !first.Is(renamed) || first.Is(other) {
		t.Error("targets are compared by name, not by the repository's id")
	}
}
