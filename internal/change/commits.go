package change

import (
	"context"
	"fmt"
	"strings"

	"felipe/internal/risk"
	"felipe/internal/text"
)

const (
	maxCommits    = 15
	subjectBytes  = 120
	steeringNoted = "(a subject that tries to steer a reviewer)"
)

// Commits lists the subjects of the newest commits, the oldest first. An agent writes its description once, so
// they are often all that explains the rest of the diff.
func (c *Change) Commits(ctx context.Context) (string, error) {
	commits, err := c.Repo.Subjects(ctx, c.Pair)
	if err != nil || len(commits) < 2 {
		return "", err
	}
	var b strings.Builder
	if earlier := len(commits) - maxCommits; earlier > 0 {
		fmt.Fprintf(&b, "(%s)\n", text.Count(earlier, "earlier commit"))
		commits = commits[earlier:]
	}
	for _, line := range commits {
		if len(risk.Report{}.WithDescription("", line).Findings) > 0 { // the signal itself does not look at commits
			line = steeringNoted
		}
		b.WriteString(text.Head(text.Line(c.clean(risk.Redact(line))), subjectBytes) + "\n")
	}
	return b.String(), nil
}
