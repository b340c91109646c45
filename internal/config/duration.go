package config

import (
	"errors"
	"math"
	"regexp"
	"strings"
	"time"
)

var leadingDays = regexp.MustCompile(`^(\d+(?:\.\d+)?)d(\d.*)?$`)

// ParseDuration is [time.ParseDuration] with days, as in "3d" and "1d12h", and in any letter case.
func ParseDuration(value string) (time.Duration, error) {
	value = strings.ToLower(strings.TrimSpace(value))
	m := leadingDays.FindStringSubmatch(value)
	if m == nil {
		return time.ParseDuration(value)
	}
	asHours, daysErr := time.ParseDuration(m[1] + "h")
	rest, restErr := time.ParseDuration("0s" + m[2])
	if daysErr != nil || restErr != nil || asHours > (math.MaxInt64-rest)/24 {
		return 0, errors.New("invalid duration " + value)
	}
	return 24*asHours + rest, nil
}
