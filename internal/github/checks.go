package github

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"felipe/internal/pull"
	"felipe/internal/text"
)

const checkFields = `
fragment SuiteFields on CheckSuite {
  databaseId status conclusion app { databaseId slug }
  workflowRun { databaseId runAttempt event workflow { databaseId name } }
}
fragment CheckFields on Commit {
  oid
  statusCheckRollup {
    contexts(first: 100, after: $checksAfter) {
      pageInfo { hasNextPage endCursor }
      nodes {
        __typename
        ... on CheckRun {
          databaseId name status conclusion title summary detailsUrl completedAt checkSuite { ...SuiteFields }
        }
        ... on StatusContext { context state description targetUrl createdAt }
      }
    }
  }
  checkSuites(last: 100) { nodes { ...SuiteFields } }
}`

const checksQuery = `query Checks($owner: String!, $name: String!, $oid: GitObjectID!, $checksAfter: String) {
  repository(owner: $owner, name: $name) { object(oid: $oid) { ...CheckFields } }
}` + checkFields

type commitNode struct {
	Oid               string
	StatusCheckRollup struct{ Contexts connection[contextNode] }
	CheckSuites       connection[suiteNode]
}

type contextNode struct {
	Type                                                 string `json:"__typename"`
	DatabaseID                                           int64
	Name, Status, Conclusion, Title, Summary, DetailsURL string
	Context, State, Description, TargetURL               string
	CompletedAt, CreatedAt                               time.Time
	CheckSuite                                           suiteNode
}

type suiteNode struct {
	DatabaseID         int64
	Status, Conclusion string
	App                struct {
		DatabaseID int64
		Slug       string
	}
	WorkflowRun struct {
		DatabaseID int64
		RunAttempt int
		Event      string
		Workflow   struct {
			DatabaseID int64
			Name       string
		}
	}
}

func (s suiteNode) workflow() string {
	return fmt.Sprintf("%s/%d", s.App.Slug, s.WorkflowRun.Workflow.DatabaseID)
}

func (s suiteNode) source() string { return s.workflow() + "/" + s.WorkflowRun.Event }

func (s suiteNode) run() pull.WorkflowRun {
	if s.WorkflowRun.DatabaseID == 0 {
		return pull.WorkflowRun{}
	}
	return pull.WorkflowRun{
		ID: s.WorkflowRun.DatabaseID, Attempt: s.WorkflowRun.RunAttempt, Event: s.WorkflowRun.Event,
		Finished: s.Status == "COMPLETED", AwaitsApproval: s.Conclusion == "ACTION_REQUIRED",
	}
}

// Checks reads the checks on a commit. Checks that the token may not read are no error, but not Read.
func (c *Client) Checks(ctx context.Context, repo, sha string) (pull.Checks, error) {
	return c.checksFrom(ctx, repo, sha, nil)
}

// checksFrom goes on from a first page, if the caller has one.
func (c *Client) checksFrom(ctx context.Context, repo, sha string, page *commitNode) (pull.Checks, error) {
	v := repoVars(repo)
	v["oid"] = sha
	var contexts []contextNode
	for ; ; page = nil {
		if page == nil {
			var data struct{ Repository struct{ Object commitNode } }
			problems, err := splitPartial(c.query(ctx, checksQuery, v, &data))
			if !problems.forbidden() {
				err = problems.err()
			}
			page = &data.Repository.Object
			if err != nil || len(problems) > 0 || page.Oid == "" {
				return pull.Checks{}, wrap(err, "read the checks of %.7s in %s", sha, repo)
			}
		}
		contexts = append(contexts, page.StatusCheckRollup.Contexts.Nodes...)
		v["checksAfter"] = page.StatusCheckRollup.Contexts.next()
		if v["checksAfter"] == "" {
			return c.withAttempts(ctx, repo, foldChecks(contexts, page.CheckSuites.Nodes))
		}
	}
}

func foldChecks(contexts []contextNode, suites []suiteNode) pull.Checks {
	newest := map[string]int64{}
	for _, s := range suites {
		newest[s.source()] = max(newest[s.source()], s.DatabaseID)
	}
	// A newer run need not have the same jobs: one that was cancelled early never made its matrix.
	replaced := func(s suiteNode) bool { return s.WorkflowRun.Event != "" && s.DatabaseID < newest[s.source()] }

	var all []pull.Check
	shown := map[int64]map[pull.Result]bool{} // by suite, the results that its jobs show
	for _, n := range contexts {
		if n.Type == "StatusContext" {
			all = append(all, pull.Check{
				Name:     n.Context,
				Result:   pull.ResultOf(n.State, n.State),
				Summary:  n.Description,
				URL:      n.TargetURL,
				Finished: n.CreatedAt,
			})
			continue
		}
		if replaced(n.CheckSuite) {
			continue
		}
		result, suite := pull.ResultOf(n.Status, n.Conclusion), n.CheckSuite.DatabaseID
		all = append(all, pull.Check{
			Name:     n.Name,
			Workflow: n.CheckSuite.workflow(),
			Source:   n.CheckSuite.source(),
			AppID:    n.CheckSuite.App.DatabaseID,
			RunID:    n.DatabaseID,
			Actions:  n.CheckSuite.App.Slug == "github-actions",
			Result:   result,
			Summary:  text.Head(strings.TrimSpace(n.Title+"\n"+n.Summary), 2000),
			URL:      n.DetailsURL,
			Finished: n.CompletedAt,
			Run:      n.CheckSuite.run(),
		})
		if shown[suite] == nil {
			shown[suite] = map[pull.Result]bool{}
		}
		shown[suite][result] = true
	}

	// A workflow that awaits approval, cannot start, or is between two jobs has no run that says so.
	// Other Apps' suites are left out: they stay queued for ever when the App has nothing to do.
	for _, s := range suites {
		result, jobs := pull.ResultOf(s.Status, s.Conclusion), shown[s.DatabaseID]
		if s.Conclusion == "ACTION_REQUIRED" && jobs == nil {
			result = pull.Running
		}
		silent := result == pull.Running && !jobs[pull.Running] ||
			(result == pull.Fail || result == pull.Cancelled) && jobs == nil
		if s.WorkflowRun.Event != "" && !replaced(s) && silent {
			all = append(all, pull.Check{
				Name:     s.WorkflowRun.Workflow.Name,
				Workflow: s.workflow(),
				Source:   "workflow/" + s.source(),
				Run:      s.run(),
				Result:   result,
			})
		}
	}
	return pull.FoldChecks(all)
}

// Annotations lists the first notes that a check run left on lines of code, as "path:line: message".
func (c *Client) Annotations(ctx context.Context, repo string, runID int64) ([]string, error) {
	var listed []struct {
		Path, Message string
		Line          int    `json:"start_line"`
		Level         string `json:"annotation_level"`
	}
	err := c.get(ctx, fmt.Sprintf("repos/%s/check-runs/%d/annotations?per_page=50", repo, runID), &listed)
	var failures, others []string
	for _, a := range listed {
		if line := fmt.Sprintf("%s:%d: %s", a.Path, a.Line, a.Message); a.Level == "failure" {
			failures = append(failures, line)
		} else {
			others = append(others, line)
		}
	}
	return append(failures, others...), wrap(err, "read the annotations of check run %d", runID)
}

var logTime = regexp.MustCompile(`(?m)^\d{4}-\d\d-\d\dT[\d:.]+Z ?`)

// JobLog is the last limit bytes of an Actions job's log up to its last error, without times and colours.
func (c *Client) JobLog(ctx context.Context, repo string, jobID int64, limit int) (string, error) {
	path := fmt.Sprintf("repos/%s/actions/jobs/%d/logs", repo, jobID)
	resp, err := c.rest.RequestWithContext(withMode(inRepo(ctx, repo), downloading), http.MethodGet, path, nil)
	if err != nil {
		// The error is left out: it holds the signed address of the download.
		return "", fmt.Errorf("the log of job %d cannot be read (HTTP status %d)", jobID, Status(err))
	}
	defer resp.Body.Close()
	raw, err := io.ReadAll(resp.Body)
	log := logTime.ReplaceAllString(text.NoColour(text.Decode(raw)), "")
	// What follows the last error is steps that always run, and the runner cleaning up.
	if at := strings.LastIndex(log, "##[error]"); at >= 0 {
		if end := strings.Index(log[at:], "\n"); end >= 0 {
			log = log[:at+end]
		}
	}
	return text.Tail(strings.TrimSpace(text.Printable(log)), limit), wrap(err, "read the log of job %d", jobID)
}

// A CommitStatus is what a reviewer reports on a head.
type CommitStatus struct {
	Context     string `json:"context"`
	State       string `json:"state"` // pending, success, failure or error
	Description string `json:"description"`
}

// SetStatus sets a commit status.
func (c *Client) SetStatus(ctx context.Context, repo, sha string, s CommitStatus) error {
	s.Description = text.Head(text.Line(c.secrets.Redact(s.Description)), 135)
	err := c.send(ctx, http.MethodPost, "repos/"+repo+"/statuses/"+sha, s, nil)
	return wrap(err, "set the status %s on %.7s", s.Context, sha)
}
