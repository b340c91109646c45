package facts

import (
	"slices"
	"testing"

	"felipe/internal/git"
	"felipe/internal/sandbox"
)

func TestAReviewLeavesOutAParentOnlyIfNoMergeCanBringItBack(t *testing.T) {
	for name, c := range map[string]struct {
		child, later sandbox.Files // later is pushed to the base after the squash
		want         []string
	}{
		"it only adds":         {child: sandbox.Files{"own": "o\n"}, want: []string{"own"}},
		"it conflicts as such": {child: sandbox.Files{"a": "2\n"}, want: []string{"a"}},
		"the base took back a file": {
			child: sandbox.Files{"own": "o\n"}, later: sandbox.Files{"b": sandbox.Deleted},
			want: []string{"a", "b", "own"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			hub, err := sandbox.New(t.TempDir())
			if err != nil {
				t.Fatal(err)
			}
			defer hub.Close()
			app := hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin}})
			app.Configure(sandbox.Settings{DeleteOnMerge: true})
			parent := app.OpenPR(sandbox.PRSpec{Branch: "under", Files: sandbox.Files{"a": "1\n", "b": "1\n"}})
			child := app.OpenPR(sandbox.PRSpec{Base: "under", Files: c.child})
			if err := parent.Merge("owner"); err != nil {
				t.Fatal(err)
			}
			if c.later != nil {
				app.Push("main", sandbox.Change{Files: c.later})
			}
			pr, err := hub.Client("owner").Snapshot(t.Context(), child.Ref())
			if err != nil {
				t.Fatal(err)
			}
			repo := git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("owner")}).Repo(app.CloneURL())
			pair, err := ReviewedPair(t.Context(), repo, pr)
			if err != nil {
				t.Fatal(err)
			}
			diff, err := repo.Diff(t.Context(), pair, 0)
			var got []string
			for _, f := range diff.Files {
				got = append(got, f.Path)
			}
			if err != nil || !slices.Equal(got, c.want) {
				t.Errorf("it reads %q, %v; want %q", got, err, c.want)
			}
		})
	}
}
