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
}

func (c *clock) observe(header string) {
	date, err := http.ParseTime(header)
	c.mu.Lock()
	defer c.mu.Unlock()
	// A header well behind the estimate means that this machine's clock runs fast.
	if ahead := date.Sub(c.date.Add(time.Since(c.at))); err == nil && (c.date.IsZero() || ahead > 0 || ahead < -requestTimeout) {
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
