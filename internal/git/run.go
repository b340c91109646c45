package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/internal/proc"
	"felipe/internal/text"
)

const (
	localTimeout  = 5 * time.Minute
	remoteTimeout = 30 * time.Minute // a first fetch can be large; a stalled one ends much sooner
	maxListing    = 64 << 20         // bytes of names that one command may print
)

// baseEnv is the whole environment of a command that stays on this machine.
func baseEnv(environ []string) []string {
	given := map[string]string{}
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		given[name] = value
	}
	// Go reads these and git does not, and both should reach the same server.
	given["http_proxy"] = cmp.Or(given["http_proxy"], given["HTTP_PROXY"])
	given["GIT_SSL_CAINFO"] = cmp.Or(given["GIT_SSL_CAINFO"], given["SSL_CERT_FILE"])

	env := []string{
		"HOME=/dev/null", "LC_ALL=C", "GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
		"GIT_TERMINAL_PROMPT=0", "GIT_ALLOW_PROTOCOL=http:https:file", "GIT_NO_REPLACE_OBJECTS=1", "GIT_FLUSH=0",
	}
	for _, name := range []string{
		"PATH", "http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "no_proxy", "NO_PROXY",
		"GIT_SSL_CAINFO", "GIT_SSL_CAPATH", "GIT_PROXY_SSL_CAINFO", "SSL_CERT_FILE", "SSL_CERT_DIR", "CURL_CA_BUNDLE",
	} {
		if given[name] != "" {
			env = append(env, name+"="+given[name])
		}
	}
	return env
}

// remoteEnv names the remote and its token. A command without it cannot fetch a missing object, which
// is how Felipe learns what is missing.
func (o *origin) remoteEnv(ctx context.Context) ([]string, error) {
	u := o.address
	owner := path.Base(path.Dir(u.Path))
	token, err := o.cache.tokenFor(ctx, owner+"/"+strings.TrimSuffix(path.Base(u.Path), ".git"))
	if err != nil {
		return nil, err
	}
	o.cache.secrets.Rotate(owner, token)
	config := [][2]string{
		{"remote.origin.url", o.url},
		{"remote.origin.promisor", "true"},
		{"remote.origin.partialCloneFilter", "blob:none"},
	}
	if token != "" && u.Scheme != "file" {
		// A header goes with the first request; a credential helper is asked only after a 401.
		config = append(config, [2]string{
			"http." + u.Scheme + "://" + u.Host + "/.extraHeader",
			"Authorization: Basic " + base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)),
		})
	}
	env := []string{fmt.Sprintf("GIT_CONFIG_COUNT=%d", len(config))}
	for i, setting := range config {
		env = append(env, fmt.Sprintf("GIT_CONFIG_KEY_%d=%s", i, setting[0]))
		env = append(env, fmt.Sprintf("GIT_CONFIG_VALUE_%d=%s", i, setting[1]))
	}
	return env, nil
}

// A command is one run of git in a clone.
type command struct {
	args   []string
	stdin  io.Reader
	online bool     // it may reach the remote, if only for a missing object
	env    []string // more variables
	dir    string   // where it runs, if not in the clone
	limit  int      // bytes of output; zero means maxListing
}

// A failure is a command that went wrong, with what git said about it.
type failure struct {
	verb   string
	code   int
	stderr string
	cause  error // set when git did not end by itself
}

func (f *failure) Error() string {
	said := text.Tail(text.Line(f.stderr), 600)
	switch {
	case f.cause != nil:
		return fmt.Sprintf("git %s: %v", f.verb, f.cause)
	case strings.Contains(f.stderr, "could not read Username"):
		return fmt.Sprintf("git %s: the server refused the token (HTTP 401); check that it has not expired", f.verb)
	}
	return fmt.Sprintf("git %s: %s", f.verb, cmp.Or(said, fmt.Sprintf("exit status %d", f.code)))
}

func (f *failure) Unwrap() error { return f.cause }

// run returns what git printed, also when it failed.
func (c *clone) run(ctx context.Context, cmd command) (string, error) {
	cache := c.repo.cache
	if err := cache.processes.enter(ctx); err != nil {
		return "", err
	}
	defer cache.processes.leave()

	env := slices.Concat(cache.env, []string{"GIT_DIR=" + c.dir}, cmd.env)
	timeout := localTimeout
	if cmd.online {
		remote, err := c.repo.remoteEnv(ctx)
		if err != nil {
			return "", err
		}
		env = append(env, remote...)
	}
	verb := verbOf(cmd.args)
	if verb == "fetch" || verb == "push" {
		timeout = remoteTimeout
	}
	began := time.Now()
	out, err := proc.Run(ctx, proc.Cmd{
		Argv: append([]string{"git"}, cmd.args...), Dir: cmp.Or(cmd.dir, c.dir), Env: env,
		Stdin: cmd.stdin, Timeout: timeout, MaxOutput: cmp.Or(cmd.limit, maxListing),
	})
	cache.log.Trace().Str("repo", c.repo.url).Dur("took", time.Since(began)).Int("exit", out.Code).Msg("git " + verb)
	if err == nil {
		return string(out.Stdout), nil
	}
	f := &failure{verb: verb, code: out.Code, stderr: cache.secrets.Redact(string(out.Stderr))}
	if out.Code < 0 || ctx.Err() != nil || errors.Is(err, proc.ErrTooMuchOutput) {
		f.cause = err
	}
	return string(out.Stdout), f
}

func verbOf(args []string) string {
	for args[0] == "-c" {
		args = args[2:]
	}
	return args[0]
}

// git runs a command that needs only its arguments and stays offline, and trims the last line end.
func (c *clone) git(ctx context.Context, args ...string) (string, error) {
	out, err := c.run(ctx, command{args: args})
	return strings.TrimSuffix(out, "\n"), err
}

// Git has one exit code for nearly everything, so its words, in the C locale, tell faults apart.
var (
	transient = regexp.MustCompile(`(?i)returned error: (5\d\d|408|429)|HTTP (5\d\d|408|429)|curl \d+|` +
		`could not resolve|failed to connect|couldn't connect|connection (reset|refused|timed out)|empty reply|` +
		`(recv|send) failure|timed out|too slow|transfer closed|early EOF|unexpected disconnect|` +
		`hung up unexpectedly|expected flush|bytes of .* (expected|received)|TLS connection|SSL_(read|connect)|` +
		`HTTP/2 stream|internal server error`)
	lasting = regexp.MustCompile(`not our ref|unadvertised object|HTTP 4(0[0-79]|[13-9]\d|2[0-8])|` +
		`No space left|quota exceeded|File too large`)
	outside = regexp.MustCompile(`unable to access 'http|could not read Username|RPC failed|` +
		`No space left|quota exceeded`)
	unreadable = regexp.MustCompile(`(?mi)^(error|fatal): .*(corrupt|bad (tree )?object|bad config|inflate|` +
		`packfile|packed object|packed-refs|index file|pack index|loose object|object file|not a git repository|` +
		`unable to (read|parse|unpack)|could not (read [0-9a-f]{40}|parse)|hash mismatch|` +
		`invalid object|bad ref|all necessary objects|unresolved deltas|cannot read existing|delta base)`)
)

// damaged reports whether the clone itself is at fault. An object that could not be fetched or written
// is unreadable too, but a new clone would not help.
func damaged(err error) bool { return errorMatches(err, unreadable) && !errorMatches(err, outside) }

// errorMatches reports whether err is git's, and git's words match.
func errorMatches(err error, pattern *regexp.Regexp) bool {
	var f *failure
	return errors.As(err, &f) && f.cause == nil && pattern.MatchString(f.stderr)
}

// exited reports whether git ended by itself with that code.
func exited(err error, code int) bool {
	var f *failure
	return errors.As(err, &f) && f.cause == nil && f.code == code
}

// retry repeats an attempt for as long as the network seems to be what fails it.
func (c *Cache) retry(ctx context.Context, attempt func() error) error {
	for i := 0; ; i++ {
		err := attempt()
		if i == len(c.pauses) || !errorMatches(err, transient) || errorMatches(err, lasting) {
			return err
		}
		c.log.Debug().Err(err).Msg("trying git again")
		select {
		case <-time.After(c.pauses[i]):
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

var fullSHA = regexp.MustCompile(`^[0-9a-f]{40}$`)

// checkSHAs keeps anything but an object's name from being read as a revision or an option.
func checkSHAs(ids ...string) error {
	for _, id := range ids {
		if !fullSHA.MatchString(id) {
			return fmt.Errorf("%q is not a full SHA", text.Head(id, 60))
		}
	}
	return nil
}

// lines is the input of a --stdin option.
func lines(items []string) io.Reader {
	return strings.NewReader(strings.Join(items, "\n") + "\n")
}

// fields reads the output of a -z option.
type fields string

func (f *fields) next() string {
	field, rest, _ := strings.Cut(string(*f), "\x00")
	*f = fields(rest)
	return field
}

// all returns the remaining fields.
func (f fields) all() []string {
	return strings.FieldsFunc(string(f), func(r rune) bool { return r == 0 })
}

func (f *fields) startsWith(prefix string) bool { return strings.HasPrefix(string(*f), prefix) }

func distinct(items []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(items)))
}
