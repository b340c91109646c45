package github

import "context"

// Files lists the paths of a commit's files, links and submodules. GitHub cuts a list of over 100,000.
func (c *Client) Files(ctx context.Context, repo, commit string) ([]string, error) {
	var listing struct {
		Tree []struct{ Path, Type string }
	}
	err := c.get(ctx, "repos/"+repo+"/git/trees/"+commit+"?recursive=1", &listing)
	var paths []string
	for _, entry := range listing.Tree {
		if entry.Type != "tree" {
			paths = append(paths, entry.Path)
		}
	}
	return paths, wrap(err, "list the files of %s", repo)
}
