// Package rewrite makes the commits for a rebase or a split. It pushes nothing: the caller records
// what it is about to do, and then pushes.
//
// Both work on trees, with no checkout, and both compare what they built with what git says it must
// be. A model has two narrow jobs. It writes the lines that replace a conflict hunk, and it groups
// files. Whatever it answers, it can change no other line and lose no file.
package rewrite

import (
	"errors"
	"fmt"

	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/text"
)

// Impossible is a job that trying again will not get done. Any other error may clear by itself.
type Impossible struct {
	Reason string // a sentence for the owner, safe to put in a comment as it is
}

func (e *Impossible) Error() string { return e.Reason }

// A LockConflict is a conflict in lock files, which only their package manager can resolve. To a caller
// that does not look for it, it is an *Impossible.
type LockConflict struct {
	Files []string
}

func (e *LockConflict) Error() string {
	return fmt.Sprintf("The PR conflicts with its base in %s. A lock file must be regenerated, not edited.",
		text.Codes(e.Files, 5))
}

func (e *LockConflict) Unwrap() error { return &Impossible{Reason: e.Error()} }

func impossible(format string, args ...any) error {
	return &Impossible{Reason: fmt.Sprintf(format, args...)}
}

// asImpossible turns the errors of git and of the model that will not clear into an Impossible.
func asImpossible(err error, subject string) error {
	switch {
	case errors.Is(err, git.ErrUnrelated):
		return impossible("The PR has no history in common with its base branch.")
	case errors.Is(err, llm.ErrTooLong):
		return impossible("The model's context is too small for %s.", subject)
	case errors.Is(err, llm.ErrMalformed):
		return impossible("The model gave no usable answer for %s (%s).", subject, text.InertLine(err.Error(), 300))
	}
	return err
}
