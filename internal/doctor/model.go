package doctor

import (
	"context"
	"fmt"

	"felipe/hitl"
	"felipe/internal/decide"
	"felipe/internal/facts"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

const typo = `diff --git a/README.md b/README.md
--- a/README.md
+++ b/README.md
@@ -1 +1 @@
-Run the tests befor you push.
+Run the tests before you push.
`

// model has a made-up PR decided, with the real prompt and parser.
func (d *Doctor) model(ctx context.Context) (string, error) {
	e := &facts.Evidence{
		Facts: persona.Facts{
			Open: true, Trusted: true, Lines: 2, Paths: []string{"README.md"},
			Checks: persona.ChecksPassed, Mergeability: persona.Mergeable,
		},
	}
	e.Size.Files, e.Diff.Text = 1, typo
	e.PR.Title, e.PR.Target = "Fix a typo", hitl.Target{PR: hitl.Ref{Repo: "example/app", Number: 1}, Base: "main"}
	e.PR.Checks = pull.FoldChecks([]pull.Check{{Name: "ci", Result: pull.Pass}})
	unreviewed := *d.Settings // there is no repository to read for a full review
	unreviewed.ReviewMaxLines, unreviewed.RepoRules = 0, nil
	j, err := decide.Judge(ctx, d.Model, &unreviewed, decide.Case{Evidence: e})
	tokens := text.Count(j.Reply.Usage.Total(), "token")
	return fmt.Sprintf("%s chose %s for a one-word fix, in %s", d.Model.Name(), j.Verb, tokens), err
}
