package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
)

// ErrUnsigned means that GitHub made a commit and did not sign it, as a server may be set up to do.
var ErrUnsigned = errors.New("GitHub did not sign the commit")

// A Tip is a branch, and the commit that it is at.
type Tip struct{ Repo, Branch, SHA string }

// FileChanges are what one commit does. They have no modes, so they make no link and no executable.
type FileChanges struct {
	Additions []FileAddition `json:"additions,omitempty"`
	Deletions []FileDeletion `json:"deletions,omitempty"`
}

// A FileAddition creates or replaces a file.
type FileAddition struct {
	Path     string `json:"path"`
	Contents []byte `json:"contents"`
}

// A FileDeletion removes a file.
type FileDeletion struct {
	Path string `json:"path"`
}

const commitMutation = `mutation CommitOnBranch($repo: String!, $branch: String!, $head: GitObjectID!,
  $subject: String!, $body: String!, $changes: FileChanges!) {
  createCommitOnBranch(input: {
    branch: {repositoryNameWithOwner: $repo, branchName: $branch}, expectedHeadOid: $head,
    message: {headline: $subject, body: $body}, fileChanges: $changes
  }) { commit { oid signature { isValid } } } }`

// SignedCommit has GitHub add a commit to a branch, as the token's account, and returns it.
// It is sent once: after a lost reply, start again from a new branch.
func (c *Client) SignedCommit(ctx context.Context, on Tip, message string, changes FileChanges) (string, error) {
	subject, body, _ := strings.Cut(c.secrets.Redact(message), "\n")
	variables := vars{
		"repo": on.Repo, "branch": on.Branch, "head": on.SHA,
		"subject": subject, "body": strings.TrimSpace(body), "changes": changes,
	}
	var data struct {
		CreateCommitOnBranch struct {
			Commit struct {
				Oid       string
				Signature struct{ IsValid bool }
			}
		}
	}
	err := c.sendOnce(inRepo(ctx, on.Repo), func(ctx context.Context) error {
		return c.query(ctx, commitMutation, variables, &data)
	})
	made := data.CreateCommitOnBranch.Commit
	if err == nil && !made.Signature.IsValid {
		err = ErrUnsigned
	}
	return made.Oid, wrap(err, "commit to %s in %s", on.Branch, on.Repo)
}

// SignedMerge is SignedCommit for a merge of another commit into the branch.
func (c *Client) SignedMerge(ctx context.Context, on Tip, message, other string) (string, error) {
	in := struct {
		Into    string `json:"base"`
		From    string `json:"head"`
		Message string `json:"commit_message"`
	}{on.Branch, other, c.secrets.Redact(message)}
	var made struct {
		SHA    string
		Commit struct{ Verification struct{ Verified bool } }
	}
	err := c.sendOnce(ctx, func(ctx context.Context) error {
		return c.call(ctx, http.MethodPost, "repos/"+on.Repo+"/merges", in, &made)
	})
	if err == nil && !made.Commit.Verification.Verified {
		err = ErrUnsigned
	}
	return made.SHA, wrap(err, "merge %.7s into %s in %s", other, on.Branch, on.Repo)
}
