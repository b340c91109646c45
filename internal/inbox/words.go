package inbox

import (
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"felipe/internal/plan"
)

// say shows a line to send.
func say(decision string, issues ...int) string {
	words := []string{decision}
	for _, n := range issues {
		words = append(words, strconv.Itoa(n))
	}
	return plan.Say(strings.Join(words, " "))
}

func paragraphs(all ...string) string {
	return strings.Join(slices.DeleteFunc(all, func(s string) bool { return s == "" }), "\n\n")
}

func bullets(all []string) string {
	if len(all) == 0 {
		return ""
	}
	return "- " + strings.Join(all, "\n- ")
}

func untilWords(until time.Time) string {
	if until.IsZero() {
		return "until " + say("unfreeze")
	}
	return "until " + until.UTC().Format("2 Jan 2006") + " begins (UTC)"
}

func sentence(s string) string {
	if s == "" {
		return ""
	}
	_, first := utf8.DecodeRuneInString(s)
	return strings.ToUpper(s[:first]) + strings.TrimSuffix(s[first:], ".") + "."
}
