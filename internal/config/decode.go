package config

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/kelseyhightower/envconfig"
)

// decode fills s. A setting that is refused keeps its default, so the others can still be checked.
func (l *loader) decode(s *Settings) error {
	values := map[string]string{}
	for _, set := range settings {
		v, given := l.vars[set.name]
		if !given || l.reported[set.name] {
			continue
		}
		value := strings.TrimSpace(v.value)
		if strings.Trim(value, ", \t") == "" {
			l.addProblem(set.name, "is empty: give it a value, or remove it")
		} else if value, want := set.canonical(value); want != "" {
			l.refuse(set.name, want)
		} else {
			values[set.name] = value
		}
	}
	return process(values, s)
}

// canonical rewrites a value in the one form that envconfig cannot misread (to it, 010 is eight),
// or says what the setting wants instead.
func (s setting) canonical(value string) (_, want string) {
	least, most := s.field.Tag.Get("min"), s.field.Tag.Get("max")
	switch s.field.Type {
	case reflect.TypeFor[bool]():
		switch strings.ToLower(value) {
		case "true", "yes", "on", "1":
			return "true", ""
		case "false", "no", "off", "0":
			return "false", ""
		}
		return "", "true or false"
	case reflect.TypeFor[int]():
		low, _ := strconv.Atoi(least)
		high, _ := strconv.Atoi(most)
		n, err := strconv.Atoi(value)
		switch {
		case err == nil && n >= low && (most == "" || n <= high):
			return strconv.Itoa(n), ""
		case most == "":
			return "", fmt.Sprintf("a whole number, %d or more", low)
		}
		return "", fmt.Sprintf("a whole number from %d to %d", low, high)
	case reflect.TypeFor[time.Duration]():
		low, _ := time.ParseDuration(least)
		d, err := ParseDuration(value)
		switch {
		case err != nil:
			return "", "a duration in s, m, h or d, such as 30s, 5m or 24h"
		case d < low:
			return "", "at least " + least
		}
		return d.String(), ""
	}
	return value, ""
}

var environment sync.Mutex

// process has envconfig fill s from values and the defaults. It can only read the process's
// environment, so the values stand there for the moment that takes.
func process(values map[string]string, s *Settings) (err error) {
	environment.Lock()
	defer environment.Unlock()
	for _, set := range settings {
		before, wasSet := os.LookupEnv(set.name)
		defer func() { err = errors.Join(err, setenv(set.name, before, wasSet)) }()
		value, given := values[set.name]
		if err := setenv(set.name, value, given); err != nil {
			return fmt.Errorf("%s: %w", set.name, err)
		}
	}
	return envconfig.Process("", s)
}

func setenv(name, value string, present bool) error {
	if present {
		return os.Setenv(name, value)
	}
	return os.Unsetenv(name)
}
