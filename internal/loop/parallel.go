package loop

import (
	"cmp"
	"fmt"
	"runtime/debug"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/singleflight"
)

// Guard turns a panic into an error, so that one PR cannot end the process that serves the others. A panic
// is caught only in its own goroutine, so each goroutine needs a Guard.
func Guard(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panicked: %v\n%s", cause, debug.Stack())
		}
	}()
	return do()
}

// Each calls do with every index below n, at most limit at a time and each under a Guard. It returns their errors
// by index.
func Each(n, limit int, do func(i int) error) []error {
	errs := make([]error, n)
	var group errgroup.Group
	group.SetLimit(limit)
	for i := range n {
		group.Go(func() error {
			errs[i] = Guard(func() error { return do(i) })
			return nil
		})
	}
	_ = group.Wait() // each has its own error
	return errs
}

// Together runs the functions side by side, each under a Guard, and returns the first error among them.
func Together(all ...func() error) error {
	return cmp.Or(Each(len(all), len(all), func(i int) error { return all[i]() })...)
}

// A Memo keeps what has been looked up. It keeps no error, so one bad moment fails only those who asked in it.
// The zero value is ready, and safe for concurrent use.
type Memo[V any] struct {
	known  sync.Map
	flight singleflight.Group
}

// Get returns the value for a key, and calls lookUp if it has none yet.
func (m *Memo[V]) Get(key string, lookUp func() (V, error)) (V, error) {
	value, err, _ := m.flight.Do(key, func() (any, error) {
		if known, ok := m.known.Load(key); ok {
			return known, nil
		}
		var found V
		err := Guard(func() (err error) { found, err = lookUp(); return err })
		if err == nil {
			m.known.Store(key, found)
		}
		return found, err
	})
	return value.(V), err
}
