package land

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/text"
)

const (
	// maxIssues bounds what one turn may open.
	maxIssues = 3
	// issueMemory is how far before the PR's opening an issue of the same title is looked for.
	issueMemory = 7 * 24 * time.Hour
)

// A report is what the agent printed, and the lines in it that ask for something.
type report struct {
	text       string
	issues     []string // titles
	needsHuman string
}

// Prose begins with "Issue:" too, about the very thing that was fixed, so that keyword needs its capitals.
var (
	requestLine = regexp.MustCompile("^[\\s*_`#+-]*ISSUE[*_`]*\\s*:[\\s*_]*(.*?)[\\s*_]*$")
	noRequest   = regexp.MustCompile(`(?i)^\(?(none|no|n/a)\)?\.?$`)
)

func parseReport(said string) report {
	r := report{text: strings.TrimSpace(text.Decode([]byte(said)))}
	r.needsHuman = findPlea(r.text)
	fenced := false
	for line := range strings.SplitSeq(r.text, "\n") {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "```") || strings.HasPrefix(trimmed, "~~~") {
			fenced = !fenced
		}
		switch m := requestLine.FindStringSubmatch(line); {
		case m == nil, noRequest.MatchString(m[1]):
		case !fenced && m[1] != "" && len(r.issues) < maxIssues:
			r.issues = append(r.issues, text.Head(text.Line(m[1]), 200))
		}
	}
	return r
}

// titleKey is the same for titles that differ only in letter case, spacing or a full stop.
func titleKey(title string) string {
	return digest(strings.ToLower(strings.TrimSuffix(text.Line(title), ".")))
}

// openIssues opens those that do not exist, open or closed. It comes before the record, so a crash
// between the two loses none. It fails only if trying again may help.
func (j *job) openIssues(ctx context.Context, v view, titles []string) error {
	err := j.openNewIssues(ctx, v, titles)
	if github.Refused(err) {
		j.log.Warn().Err(err).Msg("the problem is only in the report")
		return nil
	}
	return err
}

// unopened lists the titles that earlier turns could not open, unless this run has caught up on them.
func (v view) unopened() []string {
	if !v.CreateIssue || v.stuck != "" || v.tried[v.unopenedKey()] {
		return nil
	}
	var titles []string
	for _, r := range v.said.records {
		titles = append(titles, r.Unopened...)
	}
	return titles
}

func (v view) unopenedKey() string { return fmt.Sprint("issues ", v.said.last().comment.ID) }

func (j *job) openNewIssues(ctx context.Context, v view, titles []string) error {
	if len(titles) == 0 {
		return nil
	}
	j.opening.Lock()
	defer j.opening.Unlock()
	existing, err := j.GitHub.RecentIssues(ctx, v.pr.PR.Repo, v.pr.CreatedAt.Add(-issueMemory))
	if err != nil {
		return err
	}
	for _, title := range titles {
		key := titleKey(title)
		if slices.ContainsFunc(existing, func(issue github.Issue) bool {
			m, _ := hitl.ParseMarker(issue.Body)
			return titleKey(issue.Title) == key || m.Kind == kindIssue && m.Key == key
		}) {
			continue
		}
		body := hitl.Marker{Kind: kindIssue, Target: v.pr.Target, Key: key}.Comment(fmt.Sprintf(
			"The coding agent noticed this while it worked on %s, and judged it out of that PR's scope. "+
				"Its report is on the PR.", plan.At(v.pr.Target)))
		ref, err := j.GitHub.CreateIssue(ctx, v.pr.PR.Repo, text.Plain(title), body)
		if err != nil {
			return err
		}
		j.log.Info().Msg("opened " + ref.String())
		existing = append(existing, github.Issue{Title: title})
	}
	return nil
}

// reportEnd is how much of each end of a long report is read in full. It is more than a comment quotes.
const reportEnd = 24 << 10

// abridged drops the middle of a flood of output, which is slow to search, but for lines that may ask for something.
func abridged(said string) string {
	var kept strings.Builder
	at := 0
	for line := range strings.Lines(said) {
		nearAnEnd := at < reportEnd || at+len(line) > len(said)-reportEnd
		if nearAnEnd || strings.Contains(line, "ISSUE") || strings.Contains(strings.ToLower(line), "human") {
			kept.WriteString(line)
		}
		at += len(line)
	}
	return kept.String()
}
