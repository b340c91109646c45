package sandbox

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"felipe/internal/github"
	"felipe/internal/text"
)

// An App signs in with a key. Each of its tokens reaches one owner's repositories, for an hour.
type App struct {
	github.App
	Login string

	s             *Sandbox
	public        *rsa.PublicKey
	installations []*installation
	tokens        []string
}

type installation struct {
	id          int64
	owner       string // empty for a personal token, which reaches any
	suspended   bool
	permissions map[string]string
}

// A grant is what an installation's token allows.
type grant struct {
	*installation
	login   string
	expires time.Time
}

// AddApp registers an App, and installs it for some owners with all permissions.
func (s *Sandbox) AddApp(slug string, owners ...string) *App {
	key := must(rsa.GenerateKey(rand.Reader, 2048))
	encoded := pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)})
	app := &App{Login: slug + "[bot]", s: s, public: &key.PublicKey}
	app.Install(owners...)
	defer s.lock()()
	app.App = github.App{ID: fmt.Sprint(s.newID()), Key: string(encoded)}
	s.apps[app.ID] = app
	return app
}

// Install adds installations with all permissions.
func (a *App) Install(owners ...string) {
	defer a.s.lock()()
	for _, owner := range owners {
		permissions := map[string]string{"checks": "read", "metadata": "read"}
		for _, name := range []string{"actions", "contents", "issues", "pull_requests", "statuses", "workflows"} {
			permissions[name] = "write"
		}
		added := &installation{id: a.s.newID(), owner: owner, permissions: permissions}
		a.installations = append(a.installations, added)
	}
}

// SetPermission changes one permission in every installation. The level is "read", "write" or "".
func (a *App) SetPermission(name, level string) {
	defer a.s.lock()()
	for _, i := range a.installations {
		i.permissions[name] = level
	}
}

// Suspend ends every installation's tokens, and refuses new ones.
func (a *App) Suspend() {
	defer a.s.lock()()
	for _, i := range a.installations {
		i.suspended = true
	}
}

// Tokens are those given out so far.
func (a *App) Tokens() []string {
	defer a.s.lock()()
	return slices.Clone(a.tokens)
}

// Options are those of a client that signs in as the App.
func (a *App) Options() github.Options {
	o := a.s.Options(a.Login)
	o.Token = ""
	o.App = a.App
	o.Secrets = text.NewSecrets()
	return o
}

// signIn finds who a token belongs to, if anybody.
func (c *call) signIn(token string) {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	c.Login = c.s.logins[token]
	if g := c.s.grants[token]; g != nil && !g.suspended && g.expires.After(c.s.now()) {
		c.Login = g.login
		c.grant = g
	}
}

// reaches reports whether the caller's installation, if it has one, covers a repository.
func (c *call) reaches(r *Repo) bool {
	owner, _, _ := strings.Cut(r.name, "/")
	return c.grant == nil || c.grant.owner == "" || strings.EqualFold(c.grant.owner, owner)
}

// routePermissions gives the permission that a route needs, by a part of its name. The first match counts.
var routePermissions = [][2]string{
	{"/merge", "contents"}, {"git", "contents"}, {" pulls", "pull_requests"}, {" issues", "issues"},
	{" statuses", "statuses"}, {" check-runs", "checks"}, {" actions", "actions"},
}

// missingPermission is what the caller's installation lacks for a REST or git request, such as "issues=write".
func (c *call) missingPermission() string {
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	i := slices.IndexFunc(routePermissions, func(p [2]string) bool { return strings.Contains(c.Op, p[0]) })
	if c.grant == nil || i < 0 {
		return ""
	}
	writes := c.Write || strings.HasSuffix(c.Path, "git-receive-pack") // git is refused before it sends anything
	switch name := routePermissions[i][1]; {
	case writes && c.grant.permissions[name] != "write":
		return name + "=write"
	case c.grant.permissions[name] == "":
		return name + "=read"
	}
	return ""
}

// newWorkflow names a workflow file of a commit that the caller may not point a ref at: one that no branch
// has, when the caller is Actions' own token or an App with no permission for workflows.
func (c *call) newWorkflow(sha string) string {
	st := c.repo.store
	barred := c.Login == actions+"[bot]" || c.grant != nil && c.grant.permissions["workflows"] != "write"
	if !barred || st.commit(sha) == nil {
		return ""
	}
	files := maps.Clone(st.files(sha))
	for name, tip := range c.repo.refs {
		if strings.HasPrefix(name, heads) {
			known := st.files(tip)
			for path := range files {
				if known[path] == files[path] {
					delete(files, path)
				}
			}
		}
	}
	for path := range files {
		if strings.HasPrefix(path, ".github/workflows/") {
			return path
		}
	}
	return ""
}

// routeApp serves the App's own routes, which take its JWT and nothing else.
func (c *call) routeApp(jwt string) func() reply {
	var id int64
	c.Op = c.http.Method + " " + strings.TrimPrefix(c.http.URL.Path, "/")
	if _, err := fmt.Sscanf(c.Op, "POST app/installations/%d/access_tokens", &id); err == nil {
		c.Op = "POST app/installations/{id}/access_tokens"
	} else if c.Op != "GET app" && c.Op != "GET app/installations" {
		return c.unknown
	}
	return func() reply {
		defer c.s.lock()()
		app, refusal := c.s.verifyJWT(jwt)
		switch {
		case app == nil:
			return refuse(http.StatusUnauthorized, refusal)
		case c.Op == "GET app":
			return answer(http.StatusOK, fields{"slug": strings.TrimSuffix(app.Login, "[bot]")})
		case c.Op == "GET app/installations":
			return page(c, app.installations, c.restInstallation)
		}
		return app.issueToken(id)
	}
}

func (c *call) restInstallation(i *installation) fields {
	out := fields{
		"id": i.id, "account": fields{"login": i.owner}, "permissions": i.permissions, "suspended_at": nil,
		"html_url": fmt.Sprintf("http://%s/settings/installations/%d", Host, i.id),
	}
	if i.suspended {
		out["suspended_at"] = c.s.now()
	}
	return out
}

func (a *App) issueToken(id int64) reply {
	i := slices.IndexFunc(a.installations, func(i *installation) bool { return i.id == id })
	if i < 0 {
		return notFound()
	}
	if a.installations[i].suspended {
		return refuse(http.StatusForbidden, "This installation has been suspended")
	}
	token := "sandbox_" + rand.Text()
	g := &grant{a.installations[i], a.Login, a.s.now().Add(time.Hour)}
	a.s.grants[token] = g
	a.tokens = append(a.tokens, token)
	return answer(http.StatusCreated, fields{"token": token, "expires_at": g.expires})
}

// verifyJWT finds the App that signed a JWT, or says why there is none. It goes by the sandbox's clock.
func (s *Sandbox) verifyJWT(jwt string) (app *App, refusal string) {
	const undecodable = "A JSON web token could not be decoded"
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return nil, undecodable
	}
	decode := func(part string) []byte {
		raw, _ := base64.RawURLEncoding.DecodeString(part) // nonsense fails below
		return raw
	}
	var claims struct {
		Iss      string
		Iat, Exp int64
	}
	if json.Unmarshal(decode(parts[1]), &claims) != nil || s.apps[claims.Iss] == nil {
		return nil, undecodable
	}
	app = s.apps[claims.Iss]
	digest := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	switch now := s.now().Unix(); {
	case rsa.VerifyPKCS1v15(app.public, crypto.SHA256, digest[:], decode(parts[2])) != nil:
		return nil, undecodable
	case claims.Iat > now, claims.Exp <= now, claims.Exp > now+600:
		return nil, "The claims 'iat' and 'exp' do not fit the present time"
	}
	return app, ""
}
