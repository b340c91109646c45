package main

import (
	"errors"
	"path"
	"strings"
	"time"

	"felipe/internal/config"
)

// A duration is a flag that also takes days.
type duration time.Duration

func (d *duration) String() string { return time.Duration(*d).String() }

func (*duration) Type() string { return "duration" }

func (d *duration) Set(value string) error {
	parsed, err := config.ParseDuration(value)
	if err != nil {
		return errors.New("want a duration such as 30m, 6h or 3d")
	}
	*d = duration(parsed)
	return nil
}

const repoFilterUsage = "only the PRs of this repository: `owner/name`, or a glob"

// repoFilter reads --repo for a command that looks at the whole queue without it.
func (s *session) repoFilter(flag string, given bool) (string, error) {
	flag = strings.TrimSpace(flag)
	switch _, err := path.Match(flag, ""); {
	case !given:
		return "", nil
	case flag == "", err != nil, isGlob(flag) && strings.Count(flag, "/") != 1:
		return "", usagef("--repo %q is not of the form OWNER/NAME", flag)
	case isGlob(flag):
		return flag, nil
	}
	return s.repo(flag)
}
