package github

import (
	"context"
	"crypto/rsa"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"
)

// tokenMargin is how long before its end a token is replaced. It must outlast a wait for a rate limit.
const tokenMargin = 2 * maxLimitWait

// ErrNotInstalled means that the App has no installation for an owner. It says nothing about what the owner
// has, so it is no ErrNotFound.
var ErrNotInstalled = errors.New("the App is not installed")

// An App is a GitHub App's credentials.
type App struct {
	ID  string // the App's id or its client id
	Key string // a private key of the App, in PEM
}

// appAuth buys installation tokens with an App's key, and keeps them until they are due.
type appAuth struct {
	client *Client
	id     string
	key    *rsa.PrivateKey

	mu     sync.Mutex
	tokens map[string]installationToken // by owner in lower case
}

type installationToken struct {
	Token     string
	ExpiresAt time.Time `json:"expires_at"`
}

func newAppAuth(c *Client, app App) (*appAuth, error) {
	key, err := jwt.ParseRSAPrivateKeyFromPEM([]byte(app.Key))
	if err != nil {
		return nil, fmt.Errorf("read the App's key: %w", err)
	}
	return &appAuth{client: c, id: app.ID, key: key, tokens: map[string]installationToken{}}, nil
}

// IsApp reports whether the client signs in with an App's key. A client that was handed an installation's
// token is not one, though its Login is a bot's.
func (c *Client) IsApp() bool { return c.app != nil }

// Token is what git needs for a repository. An App's is good for some minutes, so ask for each command.
func (c *Client) Token(ctx context.Context, repo string) (string, error) {
	if c.app == nil {
		return c.token, nil
	}
	return c.app.token(ctx, ownerOf(repo), "")
}

// token gives an owner's token, and a new one if that is due or is the one that GitHub has just rejected.
// With no owner any installation will do, as for reading an account.
func (a *appAuth) token(ctx context.Context, owner, rejected string) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for holder, known := range a.tokens {
		good := known.Token != rejected && known.ExpiresAt.Sub(a.client.Now()) > tokenMargin
		if good && (holder == owner || owner == "") {
			return known.Token, nil
		}
	}
	// The installation is looked up each time, as it gets a new id when it is removed and added again.
	installation, err := a.installation(ctx, owner)
	if err != nil {
		return "", err
	}
	var bought installationToken
	path := fmt.Sprintf("app/installations/%d/access_tokens", installation.ID)
	if err := a.client.call(asApp(ctx), http.MethodPost, path, nil, &bought); err != nil {
		return "", a.failure(err)
	}
	a.client.secrets.Rotate("token for "+owner, bought.Token)
	a.tokens[owner] = bought
	return bought.Token, nil
}

// jwt proves that a request is the App's own. It is dated by GitHub's clock, once a reply has shown that.
func (a *appAuth) jwt() (string, error) {
	now := a.client.Now()
	signed, err := jwt.NewWithClaims(jwt.SigningMethodRS256, jwt.RegisteredClaims{
		Issuer:    a.id,
		IssuedAt:  jwt.NewNumericDate(now.Add(-time.Minute)),
		ExpiresAt: jwt.NewNumericDate(now.Add(9 * time.Minute)), // GitHub allows ten
	}).SignedString(a.key)
	a.client.secrets.Rotate("JWT", signed)
	return signed, err
}

// login is the App's account.
func (a *appAuth) login(ctx context.Context) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	var app struct{ Slug string }
	if err := a.client.get(asApp(ctx), "app", &app); err != nil {
		return "", a.failure(err)
	}
	return app.Slug + "[bot]", nil
}

// An Installation is what one owner has granted the App.
type Installation struct {
	ID          int64
	Account     struct{ Login string }
	URL         string            `json:"html_url"` // where its owner changes it
	SuspendedAt time.Time         `json:"suspended_at"`
	Permissions map[string]string // "read" or "write", by names such as "pull_requests"
}

// A Permission is one that docs/app.md asks for.
type Permission struct {
	name  string // in the API
	Label string // as GitHub's pages have it
	Level string // "read" or "write"
	For   string // the one thing that needs it; empty if no PR is merged without it
}

func (p Permission) String() string { return p.Label + ": " + p.Level }

var appPermissions = []Permission{
	{"actions", "Actions", "read", ""},
	{"checks", "Checks", "read", ""},
	{"statuses", "Commit statuses", "read", ""},
	{"contents", "Contents", "write", ""},
	{"issues", "Issues", "write", ""},
	{"pull_requests", "Pull requests", "write", ""},
	{"actions", "Actions", "write", "re-run failed jobs"},
	{"statuses", "Commit statuses", "write", "set a reviewer's status"},
	{"workflows", "Workflows", "write", "rebase over a change to a workflow"},
}

// Missing lists the permissions that Felipe can use and lacks.
func (i Installation) Missing() []Permission {
	return slices.DeleteFunc(slices.Clone(appPermissions), func(p Permission) bool {
		return i.Permissions[p.name] == p.Level || i.Permissions[p.name] == "write"
	})
}

// Installation reads the App's installation for the owner of a repository, which may be a pattern or only
// the owner's name. It is for a client that IsApp.
func (c *Client) Installation(ctx context.Context, repo string) (Installation, error) {
	c.app.mu.Lock()
	defer c.app.mu.Unlock()
	return c.app.installation(ctx, ownerOf(repo))
}

func (a *appAuth) installation(ctx context.Context, owner string) (Installation, error) {
	all, err := getAll[Installation](asApp(ctx), a.client, "app/installations?per_page=100")
	if err != nil {
		return Installation{}, a.failure(err)
	}
	i := slices.IndexFunc(all, func(i Installation) bool {
		return strings.EqualFold(i.Account.Login, owner) || owner == "" && i.SuspendedAt.IsZero()
	})
	const remedy = "open the App's settings on GitHub and choose Install App; see docs/app.md"
	switch {
	case i < 0 && owner == "":
		return Installation{}, signInError{fmt.Errorf("%w anywhere: %s", ErrNotInstalled, remedy)}
	case i < 0:
		return Installation{}, signInError{fmt.Errorf("%w for %s: %s", ErrNotInstalled, owner, remedy)}
	case !all[i].SuspendedAt.IsZero():
		return Installation{}, signInError{fmt.Errorf("the App is suspended for %s: unsuspend it at %s",
			owner, all[i].URL)}
	}
	return all[i], nil
}

// A signInError kept a request from being sent.
type signInError struct{ error }

func (e signInError) Unwrap() error { return e.error }

// failure explains a failed request of the App's own. It drops the status, or a 404 here would be taken
// for the answer to the request that needed the token.
func (a *appAuth) failure(err error) error {
	switch status := Status(err); {
	case status == 0:
		return signInError{fmt.Errorf("sign in as the App: %w", err)}
	case status >= http.StatusInternalServerError:
		return signInError{fmt.Errorf("sign in as the App: %w (HTTP %d)", errNoAnswer, status)}
	case status == http.StatusUnauthorized, status == http.StatusNotFound:
		return signInError{fmt.Errorf("%s does not accept this key for the App %s (%s): "+
			"check FELIPE_APP_ID, and that FELIPE_APP_KEY_FILE holds a key that the App's settings still list",
			a.client.host, a.id, Message(err))}
	}
	return signInError{fmt.Errorf("GitHub refuses to sign the App in: %s", Message(err))}
}
