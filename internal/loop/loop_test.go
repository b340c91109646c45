package loop_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/rs/zerolog"

	"felipe/internal/loop"
)

func TestLockKeepsOutOnlyTheSameName(t *testing.T) {
	state := filepath.Join(t.TempDir(), "state")
	names := []string{"decide", "review a/b", "review a_b", "review A/b", "../../out", "", "a\x00\x1b[2J", strings.Repeat("é", 500)}
	for _, name := range names {
		release, err := loop.Lock(state, name)
		if err != nil {
			t.Fatalf("first Lock(%q): %v", name, err)
		}
		if _, err := loop.Lock(state, name); !errors.Is(err, loop.ErrRunning) || strings.Contains(err.Error(), "\x1b") {
			t.Errorf("second Lock(%q): %q", name, err)
		}
		release()
		if release, err = loop.Lock(state, name); err != nil {
			t.Fatalf("Lock(%q) after its release: %v", name, err)
		}
		defer release()
	}
	if files, _ := os.ReadDir(filepath.Join(state, "locks")); len(files) != len(names) {
		t.Errorf("%d lock files for %d names", len(files), len(names))
	}
}

// passes runs a schedule on a fake clock, which starts on 1 January 2000 at 00:00 UTC.
func passes(t *testing.T, spec string, steps ...func() error) (started []string, logged string) {
	t.Helper()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		var log bytes.Buffer
		err := loop.Schedule(ctx, spec, zerolog.New(&log), func(context.Context) error {
			started = append(started, time.Now().UTC().Format("2 15:04"))
			if len(started) == len(steps) {
				cancel()
			}
			return steps[len(started)-1]()
		})
		if err != nil {
			t.Error(err)
		}
		logged = log.String()
	})
	return started, logged
}

func fine() error { return nil }

func TestScheduleKeepsItsTimes(t *testing.T) {
	for spec, want := range map[string][]string{
		"0 9 * * *":                       {"1 09:00", "2 09:00"},
		" CRON_TZ=Asia/Tokyo\t0 12 * * *": {"1 03:00", "2 03:00"},
		"@every 90m":                      {"1 01:30", "1 03:00"},
	} {
		if got, _ := passes(t, spec, fine, fine); !cmp.Equal(got, want) {
			t.Errorf("%q ran at %v, want %v", spec, got, want)
		}
	}
}

func TestScheduleOutlivesBadPasses(t *testing.T) {
	got, logged := passes(t, "*/5 * * * *",
		func() error { return errors.New("token expired") },
		func() error { panic("nil map") },
		func() error { time.Sleep(12 * time.Minute); return nil },
		fine)
	if want := []string{"1 00:05", "1 00:10", "1 00:15", "1 00:30"}; !cmp.Equal(got, want) {
		t.Errorf("ran at %v, want %v", got, want)
	}
	if !strings.Contains(logged, "token expired") || !strings.Contains(logged, "nil map") {
		t.Errorf("the log lacks a failure: %s", logged)
	}
}

func TestScheduleWaitsForTheRunningPass(t *testing.T) {
	finished := false
	passes(t, "@hourly", func() error { time.Sleep(time.Hour); finished = true; return nil })
	if !finished {
		t.Error("Schedule returned during a pass")
	}
}

func TestScheduleAndSleepEndWithTheContext(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start := time.Now()
		ctx, cancel := context.WithTimeout(t.Context(), 90*time.Second)
		defer cancel()
		err := loop.Schedule(ctx, "@daily", zerolog.Nop(), func(context.Context) error { t.Error("a pass ran"); return nil })
		if slept := loop.Sleep(ctx, time.Hour); err != nil || slept == nil || time.Since(start) != 90*time.Second {
			t.Errorf("Schedule: %v, Sleep: %v, after %s", err, slept, time.Since(start))
		}
	})
}

func TestScheduleRefusesABadSpec(t *testing.T) {
	for _, spec := range []string{"", "daily", "CRON_TZ=UTC", "TZ=UTC ", "0 0 30 2 *"} {
		if err := loop.Schedule(t.Context(), spec, zerolog.Nop(), nil); err == nil {
			t.Errorf("%q was accepted", spec)
		}
	}
}

func TestSummary(t *testing.T) {
	var items []loop.Item
	if got := loop.Summary(items); got != "nothing to do" || loop.AnyFailed(items) {
		t.Errorf("no items: %q", got)
	}
	for _, o := range []loop.Outcome{loop.Failed, loop.Skipped, loop.Skipped, loop.Skipped, loop.Deferred, loop.Posted, loop.Posted} {
		items = append(items, loop.Item{Outcome: o})
	}
	if got := loop.Summary(items); got != "2 posted, 1 deferred, 3 skipped, 1 failed" || !loop.AnyFailed(items) {
		t.Errorf("got %q", got)
	}
}

func TestAFailedItemHasEveryPromisedKey(t *testing.T) {
	got, err := json.Marshal(loop.Item{Issue: 7, Outcome: loop.Failed})
	if want := `{"issue":7,"pr":"","head":"","decision":"","reason":"","outcome":"failed"}`; err != nil || string(got) != want {
		t.Errorf("got %s, %v", got, err)
	}
}
