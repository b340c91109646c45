// Package github is the only code that talks to GitHub's API.
//
// Reads are retried and every form of rate limit is obeyed. Writes go one at a time and are paced, and
// when the reply to one is lost, the client reads back before it writes again. GraphQL queries are
// static and named. Repositories are given as owner/name.
package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"
	"github.com/rs/zerolog"

	"felipe/internal/loop"
	"felipe/internal/text"
)

// Options configure a Client.
type Options struct {
	Host, Token string
	App         App          // if set, it takes the place of Token
	Secrets     text.Secrets // removed from all that is written; an App adds its tokens, so it needs text.NewSecrets
	Log         zerolog.Logger
	Ledger      string // a file in which this machine's processes count their writes; "" counts in memory
	ReadOnly    bool   // refuse every write: the backstop of --dry-run

	Transport http.RoundTripper                          // nil is the network, through the usual proxies
	Sleep     func(context.Context, time.Duration) error // nil is real time
	Unpaced   bool                                       // for a stand-in GitHub, which has no limits
}

// A Client acts as one login. It is safe for concurrent use.
type Client struct {
	host    string
	token   string
	app     *appAuth // nil with a fixed token
	rest    *api.RESTClient
	graphql *api.GraphQLClient
	wire    *transport
	pacer   *pacer
	secrets text.Secrets
	sleep   func(context.Context, time.Duration) error

	mu    sync.Mutex
	login string

	addresses     sync.Map    // no-reply addresses by login
	slowed        atomic.Bool // polling is
	lacksAttempts atomic.Bool // the server has no attemptField
	ancestry      sync.Map    // the answers of Contains
	released      sync.Map    // by a workflow run's id, whether it began by awaiting approval
}

// New makes a client. It sends nothing.
func New(o Options) (*Client, error) {
	if o.Sleep == nil {
		o.Sleep = loop.Sleep
	}
	c := &Client{
		host: o.Host, token: o.Token, wire: newTransport(o), pacer: newPacer(o), secrets: o.Secrets, sleep: o.Sleep,
	}
	var err error
	if o.App != (App{}) {
		c.app, err = newAppAuth(c, o.App)
		o.Token = "replaced-by-the-signer" // with none, go-gh would look for one
	}
	if err != nil {
		return nil, err
	}
	options := api.ClientOptions{
		Host: o.Host, AuthToken: o.Token, Transport: signer{c.wire, c.app},
		LogIgnoreEnv: true, Headers: map[string]string{"User-Agent": "felipe"},
	}
	c.rest, err = api.NewRESTClient(options)
	if err != nil {
		return nil, fmt.Errorf("GitHub client for %s: %w", o.Host, err)
	}
	c.graphql, err = api.NewGraphQLClient(options)
	if err != nil {
		return nil, fmt.Errorf("GitHub client for %s: %w", o.Host, err)
	}
	return c, nil
}

// Host is the name of the GitHub server.
func (c *Client) Host() string { return c.host }

// Secrets are those that the client keeps from GitHub.
func (c *Client) Secrets() text.Secrets { return c.secrets }

// Now is the time by GitHub's clock, never ahead of it. Before any reply it is this machine's.
func (c *Client) Now() time.Time { return c.wire.clock.now() }

// Sleep pauses, as the client does between retries.
func (c *Client) Sleep(ctx context.Context, d time.Duration) error { return c.sleep(ctx, d) }

const viewerQuery = `query Viewer { viewer { login } }`

// Login is the token's account. GET /user would refuse an App.
func (c *Client) Login(ctx context.Context) (string, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var err error
	if c.login == "" {
		c.login, err = c.readLogin(ctx)
	}
	return c.login, err
}

func (c *Client) readLogin(ctx context.Context) (string, error) {
	if c.app != nil {
		return c.app.login(ctx)
	}
	var data struct{ Viewer actor }
	if err := c.query(ctx, viewerQuery, vars{}, &data); err != nil {
		return "", fmt.Errorf("identify the token: %w", err)
	}
	return data.Viewer.Login, nil
}

// vars are a query's variables, in the form that go-gh takes.
type vars = map[string]any

func repoVars(repo string) vars {
	owner, name, _ := strings.Cut(repo, "/")
	return vars{"owner": owner, "name": name}
}

func (c *Client) retriedQuery(ctx context.Context, query string, variables vars, data any) error {
	if owner, ok := variables["owner"].(string); ok {
		ctx = inRepo(ctx, owner)
	}
	for attempt := 1; ; attempt++ {
		err := c.graphql.DoWithContext(ctx, query, variables, data)
		// GitHub's own trouble can come with status 200, which the transport does not retry.
		_, in200 := errors.AsType[*api.GraphQLError](err)
		shrinks := modeOf(ctx) == shrinkable && tookTooLong(err)
		if !in200 || !uncertain(err) || shrinks || !strings.HasPrefix(query, "query") || attempt == 2 {
			return c.explain(err)
		}
		if err := c.sleep(ctx, 2*firstPause); err != nil {
			return err
		}
	}
}

// call makes one REST request. in and out may be nil.
func (c *Client) call(ctx context.Context, method, path string, in, out any) error {
	_, err := c.exchange(ctx, method, path, in, out)
	return err
}

func (c *Client) exchange(ctx context.Context, method, path string, in, out any) (http.Header, error) {
	var body []byte
	if in != nil {
		var err error
		body, err = json.Marshal(in)
		if err != nil {
			return nil, err
		}
	}
	resp, err := c.rest.RequestWithContext(atPath(ctx, path), method, path, bytes.NewReader(body))
	if err != nil {
		return nil, c.explain(err)
	}
	defer resp.Body.Close()
	if out != nil {
		if err := json.NewDecoder(resp.Body).Decode(out); err != nil {
			return nil, fmt.Errorf("%w: %w", errNoAnswer, err)
		}
	}
	return resp.Header, nil
}

func (c *Client) get(ctx context.Context, path string, out any) error {
	return c.call(ctx, http.MethodGet, path, nil, out)
}

var nextLink = regexp.MustCompile(`<([^>]+)>;\s*rel="next"`)

// getAll reads every page of a list.
func getAll[T any](ctx context.Context, c *Client, path string) ([]T, error) {
	ctx = atPath(ctx, path)
	var all []T
	for {
		var page []T
		header, err := c.exchange(ctx, http.MethodGet, path, nil, &page)
		if err != nil {
			return nil, err
		}
		all = append(all, page...)
		next := nextLink.FindStringSubmatch(header.Get("Link"))
		if next == nil {
			return all, nil
		}
		path = next[1]
	}
}

// A connection is one page of a GraphQL list.
type connection[T any] struct {
	Nodes    []T
	PageInfo struct {
		HasNextPage bool
		EndCursor   string
	}
}

// next is the cursor of the following page, or "" on the last.
func (c connection[T]) next() string {
	if !c.PageInfo.HasNextPage {
		return ""
	}
	return c.PageInfo.EndCursor
}

// An actor is an account in GraphQL. It is empty for one that was deleted.
type actor struct {
	Type  string `json:"__typename"`
	Login string
}

// name is the login as REST spells it. GraphQL drops an App's suffix, so a person could match it.
func (a actor) name() string {
	if a.Type == "Bot" && !strings.HasSuffix(a.Login, "[bot]") {
		return a.Login + "[bot]"
	}
	return a.Login
}
