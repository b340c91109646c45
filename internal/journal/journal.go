// Package journal keeps, on this machine, what went into each decision.
//
// It is for people to read. Felipe's state is on GitHub, and nothing that it does depends on an entry,
// so the journal may be torn, deleted or unwritable. Entries are JSON Lines in two files: when the newer
// one reaches half of the bound, it replaces the older.
package journal

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"felipe/internal/text"
)

const (
	newer    = "journal.jsonl"
	older    = "journal.1.jsonl"
	lockWait = 2 * time.Second
)

// A Journal is safe for concurrent use, by processes too.
type Journal struct {
	Dir      string
	MaxBytes int64 // of both files together
	Secrets  text.Secrets
}

// Append adds an entry. Of one that would fill a file by itself, it keeps only the start of each long text.
func (j Journal) Append(e Entry) error {
	e.Version = version
	e = e.with(j.Secrets.Redact)
	line, err := encode(e)
	if err == nil && !j.fits(0, line) {
		e.Cut = true
		line, err = encode(e.with(func(s string) string { return text.Head(s, int(j.MaxBytes/64)) }))
	}
	if err == nil {
		err = j.write(line)
	}
	if err != nil {
		return fmt.Errorf("add %s to the journal: %w", e.PR, err)
	}
	return nil
}

func encode(e Entry) ([]byte, error) {
	var line bytes.Buffer
	encoder := json.NewEncoder(&line)
	encoder.SetEscapeHTML(false) // so that grep finds code as it was written
	err := encoder.Encode(e)
	return line.Bytes(), err
}

// fits leaves a byte for ending a torn line.
func (j Journal) fits(size int64, line []byte) bool {
	return size+int64(len(line)) < j.MaxBytes/2
}

func (j Journal) write(line []byte) error {
	if !j.fits(0, line) {
		return errors.New("the entry is too large; raise FELIPE_JOURNAL_MAX_MB")
	}
	if err := os.MkdirAll(j.Dir, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), lockWait)
	defer cancel()
	lock := flock.New(filepath.Join(j.Dir, "journal.lock"))
	if _, err := lock.TryLockContext(ctx, 5*time.Millisecond); err != nil {
		return fmt.Errorf("lock %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if err := j.makeRoom(line); err != nil {
		return err
	}
	f, err := os.OpenFile(filepath.Join(j.Dir, newer), os.O_RDWR|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	last := make([]byte, 1)
	if n, _ := f.ReadAt(last, j.size(newer)-1); n == 1 && last[0] != '\n' {
		line = append([]byte("\n"), line...)
	}
	_, err = f.Write(line)
	return errors.Join(err, f.Close())
}

func (j Journal) makeRoom(line []byte) error {
	if !j.fits(j.size(newer), line) {
		if err := os.Rename(filepath.Join(j.Dir, newer), filepath.Join(j.Dir, older)); err != nil {
			return err
		}
	}
	if j.size(older)+j.size(newer)+int64(len(line)) >= j.MaxBytes { // the bound was lowered
		return os.Remove(filepath.Join(j.Dir, older))
	}
	return nil
}

func (j Journal) size(name string) int64 {
	if info, err := os.Stat(filepath.Join(j.Dir, name)); err == nil {
		return info.Size()
	}
	return 0
}

// Last returns the newest entry that is wanted, or nil. It passes over torn lines and other versions'.
func (j Journal) Last(wanted func(Entry) bool) (*Entry, error) {
	for _, name := range []string{newer, older} {
		found, err := lastIn(filepath.Join(j.Dir, name), wanted)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the journal: %w", err)
		}
		if found != nil {
			return found, nil
		}
	}
	return nil, nil
}

func lastIn(path string, wanted func(Entry) bool) (found *Entry, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := bufio.NewScanner(f)
	lines.Buffer(nil, math.MaxInt) // a line holds a whole prompt
	for lines.Scan() {
		var e Entry
		if json.Unmarshal([]byte(text.Decode(lines.Bytes())), &e) == nil && e.Version == version && wanted(e) {
			found = &e
		}
	}
	return found, lines.Err()
}
