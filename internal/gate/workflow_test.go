package gate

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o755); err != nil {
		t.Fatal(err)
	}
}

func newClone(t *testing.T) string {
	dir := t.TempDir()
	write(t, dir+"/.git/HEAD", "ref: refs/heads/main\n")
	return dir
}

func TestInstallCanBeRepeatedAndLosesNoEdit(t *testing.T) {
	dir := newClone(t)
	path := dir + "/.github/workflows/felipe-review.yml"
	install := func(source string, force bool, want Installed) {
		t.Helper()
		if got, err := Install(dir+"/src/deep", source, force); err != nil || got != want {
			t.Fatalf("got %+v, %v; want %+v", got, err, want)
		}
	}
	install("", false, Installed{path, "", true})
	install("acme/felipe@v1", false, Installed{path, "acme/felipe@v1", true})
	write(t, path, strings.ReplaceAll(render("acme/felipe@v1"), "\n", "\r\n"))
	install("", false, Installed{path, "acme/felipe@v1", false})

	write(t, path, strings.Replace(render("acme/felipe@v1"), "ubuntu-latest", "self-hosted", 1))
	if _, err := Install(dir, "", false); err == nil || !strings.Contains(err.Error(), "--force") {
		t.Errorf("over an edited file: %v", err)
	}
	install("", true, Installed{path, "acme/felipe@v1", true})

	sum := "#sha256=" + strings.Repeat("a", 64)
	for _, bad := range []string{"acme/felipe", "a/b@v1' }} ${{ secrets.X", "a/b@v1\n", "https://x.test/f.tar.gz", "http://x.test/f" + sum, "https://u:p@x.test/f" + sum} {
		if _, err := Install(dir, bad, true); err == nil {
			t.Errorf("%q was taken", bad)
		}
	}
}

func TestTheWorkflowPassesActionlint(t *testing.T) {
	if _, err := exec.LookPath("actionlint"); err != nil {
		t.Skip("actionlint is not installed")
	}
	for _, source := range []string{"", "acme/felipe@v1.0.0", "https://example.com/felipe.tar.gz#sha256=" + strings.Repeat("a", 64)} {
		done, err := Install(newClone(t), source, false)
		if err != nil {
			t.Fatal(err)
		}
		if out, err := exec.Command("actionlint", done.Path).CombinedOutput(); err != nil {
			t.Errorf("%q: %v\n%s", source, err, out)
		}
	}
}

// runStep runs the workflow's nth script as Actions does.
func runStep(dir string, n int, env ...string) (string, error) {
	script, _, _ := strings.Cut(strings.Split(render(""), "run: |\n")[n], "      - name:")
	cmd := exec.Command("bash", "-eo", "pipefail", "-c", script)
	env = append(env, "PATH="+dir+"/bin:"+os.Getenv("PATH"), "RUNNER_TEMP="+dir, "GITHUB_SERVER_URL=https://github.test")
	cmd.Dir, cmd.Env = dir, env
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func TestAMergeGroupGetsOnlyTheReviewersPassingStatuses(t *testing.T) {
	dir := t.TempDir()
	write(t, dir+"/bin/gh", `#!/bin/sh
case "$*" in
  'api repos/acme/app/pulls/12 '*) echo abc ;;
  *' repos/acme/app/commits/abc/status '*)
    printf '%s\n' 'success semantic-review' 'success ci' 'failure room-review/cy' 'success room-review/bea b' ;;
  *' repos/acme/app/statuses/def '*) echo "$5 $7" ;;
  *) exit 1 ;;
esac`)
	out, err := runStep(dir, 3, "GITHUB_REPOSITORY=acme/app", "GROUP_SHA=def",
		"GROUP_REF=refs/heads/gh-readonly-queue/team/pr-7-base/pr-12-0123abc")
	want := "state=success context=semantic-review\nstate=success context=room-review/bea b\n"
	if err != nil || out != want {
		t.Errorf("got %q, %v", out, err)
	}
}

func TestTheWorkflowsScriptsCheckTheArchiveAndDropEmptySettings(t *testing.T) {
	if out, _ := exec.Command("sha256sum", "--version").Output(); !strings.Contains(string(out), "coreutils") {
		t.Skip("the workflow runs on Ubuntu, and needs its sha256sum")
	}
	const name = "felipe_1.0.0_linux_amd64"
	release := t.TempDir()
	write(t, release+"/"+name+"/felipe", "#!/bin/sh\necho \"$@\"; env\n")
	archive, err := exec.Command("tar", "-C", release, "-cz", name).Output()
	if err != nil {
		t.Fatal(err)
	}
	sum := fmt.Sprintf("%x", sha256.Sum256(archive))
	write(t, release+"/"+name+".tar.gz", string(archive))
	write(t, release+"/SHA256SUMS", sum+"  "+name+".tar.gz\n"+sum+"  felipe_1.0.0_amd64.deb\n")

	const url = "https://example.test/f.tar.gz#sha256="
	for source, works := range map[string]bool{"acme/felipe@v1.0.0": true, url + sum: true, url + strings.Repeat("0", 64): false, "": false} {
		dir := t.TempDir()
		write(t, dir+"/bin/gh", "#!/bin/sh\ncp \"$RELEASE\"/*.tar.gz \"$RELEASE\"/SHA256SUMS .\n")
		write(t, dir+"/bin/curl", "#!/bin/sh\ncp \"$RELEASE\"/*.tar.gz felipe_.tar.gz\n")
		if out, err := runStep(dir, 1, "SOURCE="+source, "RELEASE="+release); (err == nil) != works {
			t.Fatalf("%q: %v\n%s", source, err, out)
		}
		out, err := runStep(dir, 2, "PR=7", "AGAIN=false", "GITHUB_REPOSITORY=acme/app", "FELIPE_LLM_MODEL=m", "FELIPE_LLM_API_KEY=")
		ran := strings.HasPrefix(out, "review 7 --repo acme/app --ci --again=false\n") && strings.Contains(out, "FELIPE_LLM_MODEL=m")
		if ran != works || strings.Contains(out, "FELIPE_LLM_API_KEY") {
			t.Errorf("%q: %v\n%s", source, err, out)
		}
	}
}
