package github_test

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/sandbox"
)

const buyToken = "POST app/installations/{id}/access_tokens"

// signIn replaces the world's client by an App's.
func (w *world) signIn(owners ...string) (*sandbox.App, github.Options) {
	app := w.hub.AddApp("acme-felipe", owners...)
	options := app.Options()
	w.Client = must(github.New(options))(w.t)
	return app, options
}

func TestAnAppServesEachOwnerThroughItsInstallation(t *testing.T) {
	w := newWorld(t)
	w.signIn("acme", "Globex")
	far := w.hub.AddRepo("globex/site", sandbox.RepoSpec{}).OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n"}})
	far.Review("ann", sandbox.Commented, "", sandbox.LineComment{Path: "a", Line: 1, Body: "Why?"})

	for _, found := range w.Snapshots(w.ctx, []hitl.Ref{w.pr.Ref(), far.Ref()}) {
		ok(t, found.Err)
		ok(t, w.Comment(w.ctx, found.Value.PR, marked))
	}
	ok(t, w.Resolve(w.ctx, must(w.Conversation(w.ctx, far.Ref()))(t).Threads[0]))
	address := must(w.NoReplyAddress(w.ctx))(t)

	equal(t, far.State().Comments[0].Author, "acme-felipe[bot]")
	equal(t, strings.HasSuffix(address, "+acme-felipe[bot]@users.noreply."+sandbox.Host), true)
	equal(t, w.count(buyToken), 2)
}

func TestATokenIsRenewedBeforeItsEndOrWhenItIsRejected(t *testing.T) {
	w := newWorld(t)
	app, options := w.signIn("acme")
	first := must(w.Token(w.ctx, name))(t)

	w.hub.Advance(55 * time.Minute)
	must(w.Repo(w.ctx, name))(t) // this shows the time
	if must(w.Token(w.ctx, name))(t) == first {
		t.Error("git got a token with five minutes left")
	}

	w.hub.Advance(2 * time.Hour) // as after a laptop's sleep: the JWT is out of date too
	ok(t, w.Comment(w.ctx, w.pr.Ref(), "It was "+app.Tokens()[1]+marked))
	said := w.pr.State().Comments
	equal(t, []any{len(said), len(app.Tokens())}, []any{1, 3})
	equal(t, strings.HasPrefix(said[0].Body, "It was REDACTED"), true)
	equal(t, options.Secrets.Own().In(app.Tokens()[2]), true)
}

func TestAnAppsFailuresNameTheirCauseAndRemedy(t *testing.T) {
	w := newWorld(t)
	app, options := w.signIn("acme")
	w.hub.AddRepo("globex/site", sandbox.RepoSpec{})

	_, err := w.Repo(w.ctx, "globex/site")
	says(t, err, "not installed for globex: open the App's settings")
	equal(t, errors.Is(err, github.ErrNotFound) || github.Refused(err), false) // or a loop would give the PR up

	app.SetPermission("issues", "read")
	says(t, w.Comment(w.ctx, w.pr.Ref(), marked), "the App needs issues=write: add it under Permissions & events")

	app.Suspend()
	says(t, errOf(w.Repo(w.ctx, name)), "suspended for acme: unsuspend it at")

	options.App.Key = w.hub.AddApp("another").Key
	says(t, errOf(must(github.New(options))(t).Login(w.ctx)), "does not accept this key")
}

func TestNoTokenFollowsALinkOrARedirectToAnotherHost(t *testing.T) {
	w := newWorld(t)
	options := w.hub.AddApp("acme-felipe", "acme").Options()
	var arrived []string
	options.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
		reply := httptest.NewRecorder()
		switch {
		case r.URL.Host != "api."+sandbox.Host:
			arrived = append(arrived, r.URL.Host+r.Header.Get("Authorization"))
			_, _ = reply.WriteString("[]")
		case strings.HasSuffix(r.URL.Path, "/logs"):
			http.Redirect(reply, r, "http://logs."+sandbox.Host+"/1", http.StatusFound)
		case strings.Contains(r.URL.Path, "/matching-refs/"):
			reply.Header().Set("Link", `<http://pages.invalid/2>; rel="next"`)
			_, _ = reply.WriteString("[]")
		default:
			return w.hub.RoundTrip(r)
		}
		resp := reply.Result()
		resp.Request = r
		return resp, nil
	})
	gh := must(github.New(options))(t)
	must(gh.JobLog(w.ctx, name, 1, 100))(t)
	_, _ = gh.Refs(w.ctx, name, "refs/heads/") // it may refuse the link, or follow it with no token
	equal(t, arrived[0], "logs."+sandbox.Host)
	equal(t, strings.Contains(strings.Join(arrived, ""), "Bearer"), false)
}

func TestARejectedTokenNamesItsHostsVariable(t *testing.T) {
	for host, want := range map[string]string{
		"github.com": "GH_TOKEN", "acme.ghe.com": "GH_TOKEN", "github.example.com": "GH_ENTERPRISE_TOKEN",
	} {
		gh := must(github.New(github.Options{
			Host: host, Token: "expired", Transport: transportFunc(func(*http.Request) (*http.Response, error) {
				reply := httptest.NewRecorder()
				reply.WriteHeader(http.StatusUnauthorized)
				return reply.Result(), nil
			}),
		}))(t)
		says(t, errOf(gh.Login(t.Context())), "set a new "+want+":")
	}
}
