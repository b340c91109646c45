package github

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/cli/go-gh/v2/pkg/api"
)

var (
	// ErrNotFound means that something does not exist, or that the token may not see it.
	ErrNotFound = errors.New("not found, or hidden from this token")
	// ErrRateLimited means that GitHub wants a longer pause than is worth waiting out.
	ErrRateLimited = errors.New("rate limited by GitHub")
	// ErrTooLong means that a thread is past the limit of what Felipe reads.
	ErrTooLong = fmt.Errorf("it has more than %d comments and events", MaxThread)

	errNoAnswer = errors.New("no answer from GitHub")
	errReadOnly = errors.New("this run may not write to GitHub")
)

// Status is the HTTP status behind an error, or zero.
func Status(err error) int {
	if refusal, ok := errors.AsType[*api.HTTPError](err); ok {
		return refusal.StatusCode
	}
	return 0
}

// Refused reports whether GitHub understood a request and said no. Sending it again would change nothing.
func Refused(err error) bool {
	if uncertain(err) {
		return false
	}
	_, isGraphQL := errors.AsType[*api.GraphQLError](err)
	return isGraphQL || Status(err) >= 400 && Status(err) != http.StatusUnauthorized
}

// A missingPermission is a refusal, with what the owner can do about it.
type missingPermission struct {
	refusal error
	remedy  string
}

func (m missingPermission) Error() string { return m.refusal.Error() + "; " + m.remedy }
func (m missingPermission) Unwrap() error { return m.refusal }

// Message is what GitHub said, without the address of the request. For a missing permission it adds the remedy.
func Message(err error) string {
	if missing, ok := errors.AsType[missingPermission](err); ok {
		return Message(missing.refusal) + "; " + missing.remedy
	}
	if refusal, ok := errors.AsType[*api.HTTPError](err); ok && refusal.Message != "" {
		return refusal.Message
	}
	if refusal, ok := errors.AsType[*api.GraphQLError](err); ok {
		return refusal.Errors[0].Message
	}
	return err.Error()
}

// Denied reports whether the token lacks the right. GitHub often says 404 for that, and 403 for a rate limit too.
func Denied(err error) bool {
	status := Status(err)
	return (status == http.StatusForbidden || status == http.StatusNotFound) && !errors.Is(err, ErrRateLimited)
}

func mentions(err error, words string) bool {
	return err != nil && strings.Contains(strings.ToLower(err.Error()), words)
}

// uncertain reports whether a write that failed this way may have happened all the same.
func uncertain(err error) bool {
	if failure, ok := errors.AsType[*api.GraphQLError](err); ok {
		return slices.ContainsFunc(failure.Errors, func(e api.GraphQLErrorItem) bool {
			return e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE" ||
				strings.HasPrefix(e.Message, "Something went wrong")
		})
	}
	return errors.Is(err, errNoAnswer) || Status(err) >= 500
}

// tookTooLong reports whether GitHub may have given up on a query, as it does after ten seconds.
func tookTooLong(err error) bool {
	return timedOut(Status(err)) || mentions(err, "something went wrong") || tooHeavy(err)
}

func timedOut(status int) bool {
	return status == http.StatusBadGateway || status == http.StatusGatewayTimeout
}

// tooHeavy reports whether GitHub said that a query takes more resources than one may.
func tooHeavy(err error) bool {
	failure, ok := errors.AsType[*api.GraphQLError](err)
	return ok && slices.ContainsFunc(failure.Errors, func(e api.GraphQLErrorItem) bool {
		return e.Type == "RESOURCE_LIMITS_EXCEEDED"
	})
}

// explain adds what the user can do about an error.
func (c *Client) explain(err error) error {
	if failure, ok := errors.AsType[signInError](err); ok {
		return failure // without the address of a request that was never sent
	}
	var needs string
	if refusal, ok := errors.AsType[*api.HTTPError](err); ok && refusal.StatusCode == http.StatusForbidden {
		needs = refusal.Headers.Get("X-Accepted-GitHub-Permissions")
	}
	denied := needs != "" || mentions(err, "not accessible by")
	needs = cmp.Or(needs, "a permission that docs/permissions.md lists")
	switch status := Status(err); {
	case status == http.StatusUnauthorized && c.app != nil:
		return fmt.Errorf("GitHub rejects the App's new token; check that the App is still installed: %w", err)
	case status == http.StatusUnauthorized:
		return fmt.Errorf("GitHub rejects the token, which may have expired; set a new %s: %w",
			TokenVariable(c.host), err)
	case status == http.StatusNotFound, status == http.StatusGone, allNotFound(err):
		return fmt.Errorf("%w: %w%s", ErrNotFound, err, c.hiddenHint())
	case denied && c.app != nil:
		return missingPermission{err, "the App needs " + needs + ": add it under Permissions & events in the App's " +
			"settings, and accept the change where the App is installed"}
	case denied:
		return missingPermission{err, "the token needs " + needs}
	}
	return err
}

// hiddenHint is why an App may not see what exists.
func (c *Client) hiddenHint() string {
	if c.app == nil {
		return ""
	}
	return " (if it exists, add its repository to those that the App is installed on)"
}

func allNotFound(err error) bool {
	failure, ok := errors.AsType[*api.GraphQLError](err)
	return ok && !slices.ContainsFunc(failure.Errors, isNotMissing)
}

func isNotMissing(e api.GraphQLErrorItem) bool { return e.Type != "NOT_FOUND" }

// partial is the errors that came beside a query's data. A null next to one is unknown, not empty.
type partial []api.GraphQLErrorItem

// splitPartial separates errors about single fields from a failure of the whole query. One that was too
// heavy names the field at which GitHub stopped, but that field is not at fault.
func splitPartial(err error) (partial, error) {
	failure, ok := errors.AsType[*api.GraphQLError](err)
	pathless := func(e api.GraphQLErrorItem) bool { return len(e.Path) == 0 }
	if !ok || tooHeavy(err) || slices.ContainsFunc(failure.Errors, pathless) {
		return nil, err
	}
	return failure.Errors, nil
}

// take separates the errors at or below any of these fields from the rest.
func (p partial) take(fields ...string) (under, rest partial) {
	for _, e := range p {
		if slices.ContainsFunc(fields, func(field string) bool { return slices.Contains(e.Path, any(field)) }) {
			under = append(under, e)
		} else {
			rest = append(rest, e)
		}
	}
	return under, rest
}

// inNode is the errors within the i-th node of the outermost list.
func (p partial) inNode(i int) partial {
	return slices.DeleteFunc(slices.Clone(p), func(e api.GraphQLErrorItem) bool {
		at := slices.Index(e.Path, any("nodes"))
		return at+1 < len(e.Path) && e.Path[at+1] != any(float64(i))
	})
}

// forbidden reports whether all the errors are about the token's rights, which asking again does not change.
func (p partial) forbidden() bool {
	return !slices.ContainsFunc(p, func(e api.GraphQLErrorItem) bool {
		return e.Type != "FORBIDDEN" && e.Type != "INSUFFICIENT_SCOPES" &&
			!strings.Contains(e.Message, "not accessible")
	})
}

func (p partial) err() error {
	if len(p) == 0 {
		return nil
	}
	switch err := (&api.GraphQLError{Errors: p}); {
	case allNotFound(err):
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	case p.forbidden():
		return missingPermission{err, "a permission is missing: grant those that docs/permissions.md lists"}
	default:
		return err
	}
}

// wrap names the operation that failed, if one did.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
