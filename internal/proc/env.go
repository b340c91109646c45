package proc

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

var (
	// privateName matches Felipe's settings, and whatever leads to a GitHub, git or SSH credential.
	privateName = regexp.MustCompile(`(?i)^(FELIPE|GIT|GCM|SSH|ACTIONS)_|GITHUB|(^|_)GH[ESP]?(_|$|TOKEN|PAT)|` +
		`^(CREDENTIALS_DIRECTORY|NETRC|NOTIFY_SOCKET|PWD|OLDPWD)$`)
	// harmlessGit matches the git variables that a command needs to make a commit.
	harmlessGit = regexp.MustCompile(`^GIT_(AUTHOR_|COMMITTER_|CONFIG_NOSYSTEM$|SSL_CA)`)
	// githubToken finds a token that Felipe does not use itself, under whatever name.
	githubToken = regexp.MustCompile(`\b(gh[pousr]_|github_pat_)\w{20}`)
)

// Env is environ without Felipe's settings, without the variables that hold or lead to a GitHub,
// git or SSH credential, and without any whose value holds one of Felipe's own secrets. That
// includes a provider's variable that repeats Felipe's key: see [Tool.Withheld].
func Env(environ []string, secrets text.Secrets) []string {
	tokens := text.NewSecrets(Getenv(environ, "GH_TOKEN"), Getenv(environ, "GITHUB_TOKEN"),
		Getenv(environ, "GH_ENTERPRISE_TOKEN"), Getenv(environ, "GITHUB_ENTERPRISE_TOKEN"))
	var env []string
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if name == "PATH" {
			// A placeholder key such as "lm-studio" can be a folder's name, and must not cost the whole PATH.
			value = strings.Join(slices.DeleteFunc(filepath.SplitList(value), secrets.Own().In), ":")
		}
		private := privateName.MatchString(name) && !harmlessGit.MatchString(name)
		if !private && !secrets.Own().In(value) && !tokens.In(value) && !githubToken.MatchString(value) {
			env = append(env, name+"="+value)
		}
	}
	return env
}

// Getenv returns a variable of environ. Of several with one name the last counts, as in os/exec.
func Getenv(environ []string, name string) string {
	for _, entry := range slices.Backward(environ) {
		if value, ok := strings.CutPrefix(entry, name+"="); ok {
			return value
		}
	}
	return ""
}
