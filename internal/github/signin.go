package github

import (
	"context"
	"net/http"
	"strings"

	"github.com/cli/go-gh/v2/pkg/auth"
)

// TokenVariable names the variable that the token for a host is read from.
func TokenVariable(host string) string {
	if auth.IsEnterprise(host) {
		return "GH_ENTERPRISE_TOKEN"
	}
	return "GH_TOKEN"
}

type (
	ownerKey        struct{} // whose repository a request is about
	installationKey struct{} // the same, once an App has signed it: each installation has its own rate limits
	asAppKey        struct{}
)

// inRepo says which repository the requests under a context are about, so that an App uses that owner's
// installation. REST paths and queries with $owner say it themselves; a mutation, which has only ids, cannot.
func inRepo(ctx context.Context, repo string) context.Context {
	return context.WithValue(ctx, ownerKey{}, ownerOf(repo))
}

// atPath is inRepo for a REST path. Redirects and further pages name the repository by its id alone.
func atPath(ctx context.Context, path string) context.Context {
	if repo, ok := strings.CutPrefix(path, "repos/"); ok {
		return inRepo(ctx, repo)
	}
	return ctx
}

func ownerOf(repo string) string {
	owner, _, _ := strings.Cut(repo, "/")
	return strings.ToLower(owner)
}

// asApp is for the App's own routes, which take its JWT. All of them can be repeated.
func asApp(ctx context.Context) context.Context {
	return context.WithValue(withMode(ctx, reading), asAppKey{}, true)
}

// A signer sits between go-gh and the transport. go-gh adds a fixed token for GitHub's host and its
// subdomains. The signer takes that off a redirect to another host, and puts an App's token in its place.
type signer struct {
	next http.RoundTripper
	app  *appAuth // nil with a fixed token
}

func (s signer) RoundTrip(req *http.Request) (*http.Response, error) {
	if redirectedElsewhere(req) {
		req = req.Clone(req.Context())
		req.Header.Del("Authorization")
	}
	if s.app == nil || req.Header.Get("Authorization") == "" {
		return s.next.RoundTrip(req)
	}
	resp, token, err := s.sendAsApp(req, "")
	if err == nil && resp.StatusCode == http.StatusUnauthorized {
		// A token can end early, and this machine's clock can be wrong. Nothing was done, so a write is safe too.
		_ = resp.Body.Close()
		resp, _, err = s.sendAsApp(req, token)
	}
	return resp, err
}

func (s signer) sendAsApp(req *http.Request, rejected string) (resp *http.Response, token string, err error) {
	ctx := req.Context()
	owner, _ := ctx.Value(ownerKey{}).(string)
	if ctx.Value(asAppKey{}) != nil {
		owner = ""
		token, err = s.app.jwt()
	} else {
		token, err = s.app.token(ctx, owner, rejected)
	}
	if err != nil {
		return nil, "", err
	}
	signed := req.Clone(context.WithValue(ctx, installationKey{}, owner))
	signed.Header.Set("Authorization", "Bearer "+token)
	resp, err = s.next.RoundTrip(signed)
	return resp, token, err
}

func redirectedElsewhere(req *http.Request) bool {
	first := req
	for first.Response != nil {
		first = first.Response.Request
	}
	return req.URL.Scheme != first.URL.Scheme || req.URL.Host != first.URL.Host
}
