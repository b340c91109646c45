package report

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
	"time"

	"felipe/internal/config"
)

const day = 24 * time.Hour

// A Period ends now, and starts at a date or some time ago.
type Period struct {
	from time.Time
	span time.Duration
}

var (
	spanForm = regexp.MustCompile(`^(\d{1,5}) ?(h|hours?|d|days?|w|weeks?)$`)
	units    = map[byte]time.Duration{'h': time.Hour, 'd': day, 'w': 7 * day}
)

// ParsePeriod reads "12h", "1d12h", "2w", a date in UTC, or a time in the form of RFC 3339.
func ParsePeriod(s string, now time.Time) (Period, error) {
	const longest = 50 * 365 * day
	s = strings.TrimSpace(s)
	if m := spanForm.FindStringSubmatch(strings.ToLower(s)); m != nil {
		n, _ := strconv.Atoi(m[1]) // five digits always fit
		if unit := units[m[2][0]]; n > 0 && time.Duration(n) <= longest/unit {
			return Period{span: time.Duration(n) * unit}, nil
		}
		return Period{}, errors.New("is not between an hour and 50 years")
	}
	if span, err := config.ParseDuration(s); err == nil && span >= time.Hour && span <= longest {
		return Period{span: span}, nil
	}
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if from, err := time.Parse(layout, s); err == nil {
			if from.After(now) || now.Sub(from) > longest {
				return Period{}, errors.New("is not in the last 50 years")
			}
			return Period{from: from.UTC()}, nil
		}
	}
	return Period{}, errors.New("is none of 12h, 30d, 2w or a date such as 2026-01-31")
}

// Start is where the period begins if it ends now.
func (p Period) Start(now time.Time) time.Time {
	if p.span > 0 {
		return now.Add(-p.span)
	}
	return p.from
}
