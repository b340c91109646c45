package main

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/cli/go-gh/v2/pkg/repository"

	"felipe/hitl"
)

var repoName = regexp.MustCompile(`^[\w-]+/[\w.-]+$`)

// repo reads --repo, which may be owner/name or a URL. Without it, the current directory's remote counts.
func (s *session) repo(flag string) (string, error) {
	var r repository.Repository
	var err error
	flag = strings.TrimSpace(flag)
	if flag == "" {
		r, err = repository.Current()
		if err != nil {
			return "", usagef("name a repository with --repo OWNER/NAME, or run this in a clone of one")
		}
	} else {
		r, err = repository.ParseWithHost(flag, s.host)
	}
	name := r.Owner + "/" + r.Name
	if err != nil || !repoName.MatchString(name) || strings.Trim(r.Name, ".") == "" {
		return "", usagef("--repo %q is not of the form OWNER/NAME", flag)
	}
	if !strings.EqualFold(r.Host, s.host) {
		return "", usagef("%s is on %s, but GH_HOST is %s", name, r.Host, s.host)
	}
	return name, nil
}

// ref reads an argument that names an issue or a PR: a number, a URL or owner/name#N. For a bare
// number, the repository is left empty.
func (s *session) ref(arg string) (hitl.Ref, error) {
	if n, err := strconv.Atoi(strings.TrimPrefix(strings.TrimSpace(arg), "#")); err == nil && n > 0 && n < 1e9 {
		return hitl.Ref{Number: n}, nil
	}
	ref, err := hitl.FindRef(s.host, strings.Replace(arg, "/issues/", "/pull/", 1), "")
	if err != nil {
		return ref, usagef("%q is not a number, a URL on %s or OWNER/NAME#N", arg, s.host)
	}
	return ref, nil
}

// pull reads a PR argument together with --repo.
func (s *session) pull(arg, repoFlag string) (hitl.Ref, error) {
	ref, err := s.ref(arg)
	if err != nil || ref.Repo != "" && repoFlag == "" {
		return ref, err
	}
	repo, err := s.repo(repoFlag)
	if err == nil && ref.Repo != "" && !strings.EqualFold(ref.Repo, repo) {
		err = usagef("%s is not in --repo %s", ref, repo)
	}
	return hitl.Ref{Repo: repo, Number: ref.Number}, err
}

// target reads the optional PR argument together with --repo. Without one, only the repository is set.
func (s *session) target(args []string, repoFlag string) (hitl.Ref, error) {
	if len(args) > 0 {
		return s.pull(args[0], repoFlag)
	}
	repo, err := s.repo(repoFlag)
	return hitl.Ref{Repo: repo}, err
}

// issues reads arguments that name issues of the queue.
func (s *session) issues(args []string) ([]int, error) {
	var numbers []int
	for _, arg := range args {
		ref, err := s.ref(arg)
		if err != nil {
			return nil, err
		}
		if ref.Repo != "" && !strings.EqualFold(ref.Repo, s.cfg.QueueRepo) {
			return nil, usagef("%s is not an issue of the queue, %s", ref, s.cfg.QueueRepo)
		}
		numbers = append(numbers, ref.Number)
	}
	return numbers, nil
}
