package main

import (
	"errors"
	"strings"
	"testing"

	"felipe/internal/text"
)

func TestALogEntryIsOneLine(t *testing.T) {
	const forged = "ci\r\nINF merged \u202e"
	var out strings.Builder
	log := newLogger(&out, text.Secrets{})
	log.Warn().Err(errors.New(forged)).Str("check", forged).Msg(forged)
	if got := out.String(); strings.Count(got, "\n") != 1 || strings.ContainsAny(got, "\r\u202e") {
		t.Errorf("got %q", got)
	}
}
