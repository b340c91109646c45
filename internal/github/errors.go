package github

import (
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

// Message is what GitHub said, without the address of the request.
func Message(err error) string {
	if refusal, ok := errors.AsType[*api.HTTPError](err); ok && refusal.Message != "" {
		return refusal.Message
	}
	if refusal, ok := errors.AsType[*api.GraphQLError](err); ok {
		return refusal.Errors[0].Message
	}
	return err.Error()
}

func mentions(err error, words string) bool {
	return err != nil && strings.Contains(strings.ToLower(err.Error()), words)
}

// uncertain reports whether a write that failed this way may have happened all the same.
func uncertain(err error) bool {
	if failure, ok := errors.AsType[*api.GraphQLError](err); ok {
		return slices.ContainsFunc(failure.Errors, func(e api.GraphQLErrorItem) bool {
			return e.Type == "INTERNAL" || e.Type == "SERVICE_UNAVAILABLE" || strings.HasPrefix(e.Message, "Something went wrong")
		})
	}
	return errors.Is(err, errNoAnswer) || Status(err) >= 500
}

// tookTooLong reports whether GitHub may have given up on a query, as it does after ten seconds.
func tookTooLong(err error) bool {
	return Status(err) == http.StatusBadGateway || Status(err) == http.StatusGatewayTimeout || mentions(err, "something went wrong")
}

// explain adds what the user can do about an error.
func explain(err error) error {
	if failure, ok := errors.AsType[*api.GraphQLError](err); ok && !slices.ContainsFunc(failure.Errors, isNotMissing) {
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	}
	refusal, ok := errors.AsType[*api.HTTPError](err)
	switch {
	case !ok:
		return err
	case refusal.StatusCode == http.StatusUnauthorized:
		return fmt.Errorf("GitHub rejects the token, which may have expired; set a new GH_TOKEN: %w", err)
	case refusal.StatusCode == http.StatusNotFound, refusal.StatusCode == http.StatusGone:
		return fmt.Errorf("%w: %w", ErrNotFound, err)
	case refusal.StatusCode == http.StatusForbidden && refusal.Headers.Get("X-Accepted-GitHub-Permissions") != "":
		return fmt.Errorf("%w; the token needs %s", err, refusal.Headers.Get("X-Accepted-GitHub-Permissions"))
	}
	return err
}

func isNotMissing(e api.GraphQLErrorItem) bool { return e.Type != "NOT_FOUND" }

// partial is the errors that came beside a query's data. A null next to one is unknown, not empty.
type partial []api.GraphQLErrorItem

// splitPartial separates errors about single fields from a failure of the whole query.
func splitPartial(err error) (partial, error) {
	failure, ok := errors.AsType[*api.GraphQLError](err)
	if !ok || slices.ContainsFunc(failure.Errors, func(e api.GraphQLErrorItem) bool { return len(e.Path) == 0 }) {
		return nil, err
	}
	return failure.Errors, nil
}

// take separates the errors at or below any of these fields from the rest.
func (p partial) take(fields ...string) (under, rest partial) {
	for _, e := range p {
		if slices.ContainsFunc(e.Path, func(step any) bool { name, _ := step.(string); return slices.Contains(fields, name) }) {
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
		return e.Type != "FORBIDDEN" && e.Type != "INSUFFICIENT_SCOPES" && !strings.Contains(e.Message, "not accessible")
	})
}

func (p partial) err() error {
	if len(p) == 0 {
		return nil
	}
	return explain(&api.GraphQLError{Errors: p})
}

// wrap names the operation that failed, if one did.
func wrap(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", fmt.Sprintf(format, args...), err)
}
