package journal

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/hitl"
	"felipe/internal/text"
	"felipe/persona"
)

func entry(issue int) Entry {
	return Entry{
		Version: 1, At: time.Date(2026, 3, 2, 9, 0, 4, 0, time.UTC), Issue: hitl.Ref{Repo: "acme/queue", Number: issue},
		Target:   hitl.Target{PR: hitl.Ref{Repo: "acme/cli", Number: 370}, Head: strings.Repeat("3f9c2ab", 6)[:40], Base: "main", RepoID: 7},
		Decision: hitl.Decision{Verb: hitl.Custom, Detail: "Add a test."}, Reason: "It has no test.", Outcome: "posted", Source: "model",
		Grounds: NewGrounds([]struct{ Name, Value string }{{"Size", "24 lines in 1 file"}}, persona.Verdict{
			Allowed: []hitl.Verb{hitl.Approve, hitl.Custom}, Rules: []persona.Rule{{For: []hitl.Verb{hitl.Approve}, Passed: true, Says: "it has no conflict"}},
		}, persona.Brake{}),
		Model: "small", System: "Rules.", Prompt: "if a < b {\n", Reply: "CEO: Add a test.", Tokens: Tokens{900, 40},
	}
}

func newJournal(t *testing.T) Journal {
	return Journal{Dir: filepath.Join(t.TempDir(), "felipe"), MaxBytes: 1 << 20}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(path ...string) string {
	raw, _ := os.ReadFile(filepath.Join(path...))
	return string(raw)
}

func find(t *testing.T, j Journal, issue int) *Entry {
	t.Helper()
	e, err := j.Last(func(e Entry) bool { return e.Issue.Number == issue })
	check(t, err)
	return e
}

func TestVersionOneIsWrittenAndReadAsItsSample(t *testing.T) {
	j, want := newJournal(t), entry(41)
	check(t, j.Append(want))
	if diff := cmp.Diff(read("testdata/v1.jsonl"), read(j.Dir, newer)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(&want, find(t, j, 41)); diff != "" {
		t.Error(diff)
	}
	if info, err := os.Stat(filepath.Join(j.Dir, newer)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the file is %v, %v", info, err)
	}
}

func TestALineTornAnywhereCostsOnlyItself(t *testing.T) {
	j, sample := newJournal(t), read("testdata/v1.jsonl")
	check(t, os.Mkdir(j.Dir, 0o700))
	later := strings.NewReplacer(`"v":1`, `"v":2`, "no test", "another meaning").Replace(sample)
	for cut := 0; cut < len(sample); cut += 23 {
		before := sample + later + sample[:cut]
		check(t, os.WriteFile(filepath.Join(j.Dir, newer), []byte(before), 0o600))
		check(t, j.Append(entry(42)))
		if old := find(t, j, 41); old == nil || old.Reason != "It has no test." || find(t, j, 42) == nil || !strings.HasPrefix(read(j.Dir, newer), before) {
			t.Fatalf("torn after %d bytes:\n%s", cut, read(j.Dir, newer))
		}
	}
}

func TestSecretsStayOut(t *testing.T) {
	const secret = `sk-"quoted"\key`
	j, e := newJournal(t), entry(1)
	j.Secrets = text.NewSecrets(secret)
	e.Prompt, e.Reply, e.Reason, e.Detail, e.Facts[0].Value, e.Rules[0].Says = secret, secret, secret, secret, secret, secret
	check(t, j.Append(e))
	if got := read(j.Dir, newer); strings.Contains(got, "quoted") || strings.Count(got, "REDACTED") != 6 {
		t.Error(got)
	}
}

func TestTheBoundHoldsAndKeepsTheNewest(t *testing.T) {
	j := newJournal(t)
	for i := 1; i <= 90; i++ {
		j.MaxBytes = []int64{40000, 10000}[i/61] // the owner lowers it
		e := entry(i)
		if i%30 == 0 {
			e.Prompt = strings.Repeat("\x01", 50000)
		}
		check(t, j.Append(e))
		if size := j.size(newer) + j.size(older); size > j.MaxBytes {
			t.Fatalf("entry %d: %d bytes", i, size)
		}
		if got := find(t, j, i); got == nil || got.Cut != (i%30 == 0) {
			t.Fatalf("entry %d: %+v", i, got)
		}
	}
	if find(t, j, 1) != nil || find(t, j, 85) == nil {
		t.Error("it did not drop the oldest first")
	}
}

func TestProcessesShareIt(t *testing.T) {
	const writers, each = 3, 20
	j := newJournal(t)
	j.MaxBytes = int64(len(read("testdata/v1.jsonl"))) * writers * each * 3 / 2 // one rotation, and no loss
	if dir := os.Getenv("JOURNAL_TEST_DIR"); dir != "" {
		j.Dir = dir
		for range each {
			check(t, j.Append(entry(41)))
		}
		return
	}
	var group sync.WaitGroup
	for range writers {
		group.Go(func() {
			cmd := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
			cmd.Env = append(os.Environ(), "JOURNAL_TEST_DIR="+j.Dir, "GORACE=atexit_sleep_ms=0")
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("%v: %s", err, out)
			}
		})
	}
	group.Wait()
	whole := map[bool]int{}
	for line := range strings.Lines(read(j.Dir, older) + read(j.Dir, newer)) {
		whole[json.Valid([]byte(line))]++
	}
	if whole[true] != writers*each || whole[false] != 0 || j.size(older) == 0 {
		t.Error("whole and broken lines:", whole)
	}
}
