// Package veto tells whether a person's words say not to merge a pull request.
//
// It reads English, one clause at a time. "Merge" is also what reviewers ask for in code ("don't merge the two
// loops"), so a verb counts only if the pull request is its object, or it has none.
package veto

import (
	"regexp"
	"slices"
	"strings"
)

// In reports whether any of the words say not to merge. The caller has taken out quotes and code blocks.
func In(words string) bool {
	if stopSign.MatchString(words) {
		return true
	}
	for paragraph := range strings.SplitSeq(normal(words), "\n\n") {
		// A line break ends a clause in a comment, and is mere wrapping in a mail.
		if inText(paragraph) || inText(strings.ReplaceAll(paragraph, "\n", " ")) {
			return true
		}
	}
	return false
}

func inText(text string) bool {
	for _, sentence := range sentenceEnd.Split(text, -1) {
		var clauses []string
		for _, clause := range clauseEnd.Split(sentence, -1) {
			clauses = append(clauses, clean(clause))
		}
		whole := clean(sentence)
		if shout.MatchString(whole) || refuses(longRefusals(), whole) || interrupts(clauses) ||
			slices.ContainsFunc(clauses, saysNo) {
			return true
		}
	}
	return false
}

func interrupts(clauses []string) bool {
	return interjection.MatchString(clauses[0]) && (len(clauses) == 1 || !question.MatchString(clauses[1]))
}

func saysNo(clause string) bool {
	if plain := withPRAsThis(clause); plain != clause && refuses(refusals(), plain) {
		return true
	}
	return refuses(refusals(), clause) || putsOff.MatchString(clause) && !withinReach.MatchString(clause)
}

func refuses(patterns []*regexp.Regexp, words string) bool {
	return slices.ContainsFunc(patterns, func(refusal *regexp.Regexp) bool {
		at := refusal.FindStringIndex(words)
		return at != nil && !takenBack.MatchString(words[:at[0]])
	})
}

var (
	sentenceEnd = regexp.MustCompile(`[.!?;…]+(?:\s|$)|\n`)
	clauseEnd   = regexp.MustCompile(`[,:()\[\]|]|\s-+\s|[–—]|--`)
	notWord     = regexp.MustCompile(`[^\pL\pN'#@]+`)
	ornament    = regexp.MustCompile(`:[a-z_0-9+]+:|https?://\S+|</?[a-z][^<>]*>`)
	struck      = regexp.MustCompile(`~~[^~]+~~`)
	cited       = regexp.MustCompile("`[^`\n]+`|\"[^\"\n]+\"")
	hasLetter   = regexp.MustCompile(`\pL`)
	negated     = regexp.MustCompile(`\b(do|does|did|is|are|should|must|would|could)n'?t\b`)
	marks       = strings.NewReplacer("’", "'", "‘", "'", "´", "'", "n`t", "n't", "“", `"`, "”", `"`, "\r", "")
	spellings   = regexp.MustCompile(`\b(?:can'?t|cannot|won'?t|let'?s|pls|plz|` +
		`no need|donot|do'nt|auto ?merge|merg|mege|megre)\b`)
	spelt = map[string]string{
		"can't": "can not", "cant": "can not", "cannot": "can not", "won't": "will not", "wont": "will not",
		"let's": "lets", "lets": "lets", "pls": "please", "plz": "please", "donot": "do not", "do'nt": "do not",
		"auto merge": "merge", "automerge": "merge", "merg": "merge", "mege": "merge", "megre": "merge",
		"no need": "no reason", // so that it is not read as something that is needed
	}
)

var (
	otherPR = regexp.MustCompile(`[\w.-]+/[\w.-]+(#\d)`)
	// thumbsDown takes "-1" for a vote only at the start of a line, and where no verb follows.
	thumbsDown = regexp.MustCompile(`(?m)👎|:-1:|:thumbsdown:|` +
		`^[ \t*_]*(?:i'm |i am )?-1[*_]*(?:[.!,]?$|[.!,] | (?:from|on this|until|for now)\b)`)
	// stopSign is one by itself. Before words it is an ornament.
	stopSign = regexp.MustCompile(`^\s*(?:(?:[⛔🛑🚫✋]\x{FE0F}?|:(?:no_entry(?:_sign)?|stop_sign|hand):)\s*)+$`)
)

// normal is the text in lower case, without what it only cites: "remove the `do not merge` label".
func normal(text string) string {
	text = struck.ReplaceAllString(marks.Replace(strings.ToLower(text)), " ")
	text = otherPR.ReplaceAllString(text, "$1")
	text = thumbsDown.ReplaceAllString(text, " thumbsdown, ")
	text = ornament.ReplaceAllStringFunc(text, func(s string) string {
		if strings.HasPrefix(s, "http") {
			return "#0"
		}
		return " "
	})
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if at := cited.FindStringIndex(line); at != nil && hasLetter.MatchString(line[:at[0]]+line[at[1]:]) {
			lines[i] = cited.ReplaceAllStringFunc(line, cite)
		}
	}
	return strings.Join(lines, "\n")
}

var branchName = regexp.MustCompile("^.(?:" + branch + ").$")

func cite(s string) string {
	if branchName.MatchString(s) {
		return s
	}
	return "something"
}

// clean leaves a clause's words, one space apart and each in one spelling.
func clean(clause string) string {
	clause = strings.Trim(notWord.ReplaceAllString(clause, " "), " '")
	clause = negated.ReplaceAllString(clause, "$1 not")
	return spellings.ReplaceAllStringFunc(clause, func(word string) string { return spelt[word] })
}
