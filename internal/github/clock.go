package github

import (
	"net/http"
	"sync"
	"time"
)

// A clock follows the Date headers. They are whole seconds and arrive late, so each is a lower bound.
type clock struct {
	mu   sync.Mutex
	date time.Time
	at   time.Time // on this machine's monotonic clock
	last time.Time // the newest header, whether or not the estimate follows it
}

func (c *clock) observe(header string) {
	date, err := http.ParseTime(header)
	if err != nil {
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.last = date
	// A header well behind the estimate means that this machine's clock runs fast.
	if ahead := date.Sub(c.date.Add(time.Since(c.at))); c.date.IsZero() || ahead > 0 || ahead < -requestTimeout {
		c.date, c.at = date, time.Now()
	}
}

func (c *clock) now() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.date.IsZero() {
		return time.Now()
	}
	return c.date.Add(time.Since(c.at))
}

// past is a time that GitHub has reached for certain. The estimate is not: it can drift seconds ahead.
func (c *clock) past() time.Time {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.last.IsZero() {
		return time.Now()
	}
	return c.last
}
