package sandbox

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var gitPath = regexp.MustCompile(`^/([^/]+/[^/]+?)(?:\.git)?/(info/refs|git-upload-pack|git-receive-pack)$`)

func (c *call) routeGit() func() reply {
	m := gitPath.FindStringSubmatch(c.http.URL.Path)
	c.Repo, c.arg = m[1], m[2]
	operations := map[string]string{
		"info/refs":        "git refs",
		"git-upload-pack":  "git fetch",
		"git-receive-pack": "git push",
	}
	c.Op = operations[c.arg]
	c.Write = c.Op == "git push"
	return func() reply {
		if out, done := c.admitGit(); done {
			return out
		}
		return c.backend()
	}
}

func (c *call) admitGit() (out reply, done bool) {
	defer c.s.lock()()
	c.repo = c.visible(c.Repo)
	if c.repo == nil {
		return notFound(), true
	}
	if strings.HasSuffix(c.Path, "git-receive-pack") && (!c.mayPush("") || c.repo.settings.Archived) {
		return refuse(http.StatusForbidden, "Permission to "+c.repo.name+" denied to "+c.Login), true
	}
	if c.Write {
		return c.receive(), true
	}
	c.repo.save()
	return reply{}, false
}

// mayPush takes "" for any ref. A fork's branch is open to the parent's writers while an editable PR is.
func (c *call) mayPush(ref string) bool {
	r := c.repo
	if r.role(c.Login) >= Write {
		return true
	}
	allowsEdits := func(it *item) bool {
		return it.pr != nil && it.open && it.pr.from == r && it.pr.editable && (ref == "" || ref == heads+it.pr.branch)
	}
	return r.parent != nil && r.parent.role(c.Login) >= Write && slices.ContainsFunc(r.parent.items, allowsEdits)
}

// A recorder holds the backend's reply, so that a fault can still replace it.
type recorder struct{ reply }

func (r *recorder) Header() http.Header    { return r.header }
func (r *recorder) WriteHeader(status int) { r.status = status }
func (r *recorder) Write(p []byte) (int, error) {
	r.body = append(r.body, p...)
	return len(p), nil
}

func (c *call) backend() reply {
	req := c.http.Clone(c.http.Context())
	req.URL.Path = "/" + filepath.Base(c.repo.dir()) + "/" + c.arg
	req.Body, req.ContentLength, req.TransferEncoding = io.NopCloser(bytes.NewReader(c.body)), int64(len(c.body)), nil
	req.Header.Del("Authorization")
	out := &recorder{reply{status: http.StatusOK, header: http.Header{}}}
	(&cgi.Handler{
		Path: c.s.git, Args: []string{"http-backend"}, Dir: c.s.dir, Stderr: io.Discard,
		Env: append(gitEnv(), "GIT_PROJECT_ROOT="+c.s.dir, "GIT_HTTP_EXPORT_ALL=1"),
	}).ServeHTTP(out, req)
	return out.reply
}

func packet(s string) string { return fmt.Sprintf("%04x%s", len(s)+4, s) }

// receive takes a push. Git unpacks the objects, but the refs move here, in one step with their PRs.
func (c *call) receive() reply {
	data := c.body
	if z, err := gzip.NewReader(bytes.NewReader(data)); err == nil {
		data, _ = io.ReadAll(z) // a short one fails below
	}
	var commands [][]string
	sideband := false
	for {
		size, err := strconv.ParseUint(string(data[:min(4, len(data))]), 16, 16)
		if err != nil || len(data) < max(4, int(size)) || size > 0 && size < 4 {
			return refuse(http.StatusBadRequest, "malformed push")
		}
		if size == 0 {
			break
		}
		line, capabilities, _ := strings.Cut(string(data[4:size]), "\x00")
		if words := strings.Fields(line); len(words) == 3 {
			commands = append(commands, words)
		}
		data, sideband = data[size:], sideband || strings.Contains(capabilities, "side-band")
	}
	out := reply{status: http.StatusOK, header: http.Header{"Content-Type": {"application/x-git-receive-pack-result"}}}
	if len(commands) == 0 {
		return out // git probes before a large push
	}
	if pack := data[4:]; len(pack) > 0 {
		if _, err := c.repo.store.git(pack, "unpack-objects", "-q"); err != nil {
			return refuse(http.StatusBadRequest, "unpack failed: "+err.Error())
		}
	}
	report := []string{packet("unpack ok\n")}
	for _, words := range commands {
		line := "ok " + words[2]
		if why := c.moveRef(words[2], nonZero(words[0]), nonZero(words[1])); why != "" {
			line = "ng " + words[2] + " " + why
		}
		report = append(report, packet(line+"\n"))
	}
	report = append(report, "0000")
	if sideband {
		report = append(each(report, func(s string) string { return packet("\x01" + s) }), "0000")
	}
	out.body = []byte(strings.Join(report, ""))
	return out
}

const zeroSHA = "0000000000000000000000000000000000000000"

func nonZero(sha string) string { return strings.TrimPrefix(sha, zeroSHA) }

// moveRef says why not, if it does not.
func (c *call) moveRef(name, from, to string) string {
	r := c.repo
	branch, isBranch := strings.CutPrefix(name, heads)
	rules := r.rulesOf(branch)
	switch {
	case strings.HasPrefix(name, "refs/pull/"):
		return "deny updating a hidden ref"
	case !c.mayPush(name):
		return "permission denied"
	case r.refs[name] != from:
		return fmt.Sprintf("cannot lock ref '%s': is at %s but expected %s", name, r.refs[name], from)
	case to != "" && r.store.commit(to) == nil:
		return "missing necessary objects"
	case isBranch && r.role(c.Login) < Admin && (rules.Classic || r.rulesForbid(branch, from, to)):
		return "push declined due to repository rule violations"
	}
	r.setRef(name, to, c.act())
	return ""
}
