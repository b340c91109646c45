// Package github is the only code that talks to GitHub's API.
//
// Reads are retried and every form of rate limit is obeyed. Writes go one at a time and are paced, and
// when the reply to one is lost, the client reads back before it writes again. GraphQL queries are
// static and named. Repositories are given as owner/name.
package github

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/cli/go-gh/v2/pkg/api"
	"github.com/rs/zerolog"

	"felipe/internal/loop"
	"felipe/internal/text"
)

// Options configure a Client.
type Options struct {
	Host, Token string
	Secrets     text.Secrets // removed from all that is written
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
	rest    *api.RESTClient
	graphql *api.GraphQLClient
	wire    *transport
	pacer   *pacer
	secrets text.Secrets
	sleep   func(context.Context, time.Duration) error

	mu    sync.Mutex
	login string

	addresses sync.Map // no-reply addresses by login
	ancestry  sync.Map // the answers of Contains
}

// New makes a client. It sends nothing.
func New(o Options) (*Client, error) {
	if o.Sleep == nil {
		o.Sleep = loop.Sleep
	}
	c := &Client{host: o.Host, wire: newTransport(o), pacer: newPacer(o), secrets: o.Secrets, sleep: o.Sleep}
	options := api.ClientOptions{
		Host: o.Host, AuthToken: o.Token, Transport: c.wire, LogIgnoreEnv: true, Headers: map[string]string{"User-Agent": "felipe"},
	}
	var err error
	if c.rest, err = api.NewRESTClient(options); err != nil {
		return nil, fmt.Errorf("GitHub client for %s: %w", o.Host, err)
	}
	if c.graphql, err = api.NewGraphQLClient(options); err != nil {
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
	if c.login == "" {
		var data struct{ Viewer actor }
		if err := c.query(ctx, viewerQuery, vars{}, &data); err != nil {
			return "", fmt.Errorf("identify the token: %w", err)
		}
		c.login = data.Viewer.Login
	}
	return c.login, nil
}

// vars are a query's variables, in the form that go-gh takes.
type vars = map[string]any

func repoVars(repo string) vars {
	owner, name, _ := strings.Cut(repo, "/")
	return vars{"owner": owner, "name": name}
}

// query fills in what data there is, also when it returns an error.
func (c *Client) query(ctx context.Context, query string, variables vars, data any) error {
	for attempt := 1; ; attempt++ {
		err := c.graphql.DoWithContext(ctx, query, variables, data)
		// GitHub's own trouble can come with status 200, which the transport does not retry.
		if _, in200 := errors.AsType[*api.GraphQLError](err); !in200 || !uncertain(err) || !strings.HasPrefix(query, "query") || attempt == 2 {
			return explain(err)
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
		if body, err = json.Marshal(in); err != nil {
			return nil, err
		}
	}
	resp, err := c.rest.RequestWithContext(ctx, method, path, bytes.NewReader(body))
	if err != nil {
		return nil, explain(err)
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

// eachPage runs a query that takes $size and $after, and hands each page's data to visit, with the errors
// about single fields. It returns the next cursor, or "" to stop. A page that takes GitHub too long is halved.
func eachPage[D any](ctx context.Context, c *Client, query string, variables vars, size int, visit func(*D, partial) (string, error)) error {
	for {
		variables["size"] = size
		var data D
		problems, err := splitPartial(c.query(ctx, query, variables, &data))
		if tookTooLong(err) && size > 25 {
			size /= 2
			continue
		}
		inNodes, rest := problems.take("nodes")
		if err = cmp.Or(err, rest.err()); err != nil {
			return err
		}
		cursor, err := visit(&data, inNodes)
		if err != nil || cursor == "" {
			return err
		}
		variables["after"] = cursor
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
