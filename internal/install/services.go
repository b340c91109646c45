package install

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/config"
	"felipe/systemd"
)

// repair is the one standard unit that depends on the settings: it needs an agent.
const repair = "felipe-repair"

// standard lists the units of a plain install.
var standard = []systemd.Service{
	{
		Name: "felipe-decide", Purpose: "decide on the queue", Args: []string{"decide", "--once"},
		OnCalendar: "*-*-* 09:00:00 UTC", Retry: true,
	},
	{Name: "felipe-resume", Purpose: "apply decisions", Args: []string{"resume", "--once"}, OnCalendar: "*:0/5"},
	{
		Name: "felipe-escalate", Purpose: "queue stuck pull requests", Args: []string{"escalate", "--once"},
		OnCalendar: "*:0/15",
	},
	{Name: repair, Purpose: "repair pull requests", Args: []string{"land", "--watch", "--fix-only"}, RunsAgent: true},
}

var (
	repoName     = regexp.MustCompile(`^\w[\w-]{0,38}/[\w.-]{1,100}$`)
	reviewerName = regexp.MustCompile(`^\w[\w-]{0,63}$`)
)

// A Choice is what one install or uninstall is about.
type Choice struct {
	services []systemd.Service
	dropped  []systemd.Service // standard units that were not chosen, and must stop
	ifAgent  []systemd.Service // chosen if the settings name an agent, and dropped if they name none
}

// Standard chooses those of decide, resume, escalate and repair that are named. With no name it chooses the
// three timers, and the repair service if the settings name an agent.
func Standard(only []string) (Choice, error) {
	var names []string
	for _, name := range only {
		unit := "felipe-" + strings.ToLower(strings.TrimSpace(name))
		if !slices.ContainsFunc(standard, func(s systemd.Service) bool { return s.Name == unit }) {
			return Choice{}, fmt.Errorf("--only takes decide, resume, escalate or repair, not %q", name)
		}
		names = append(names, unit)
	}
	var c Choice
	for _, s := range standard {
		switch {
		case len(names) == 0 && s.Name == repair:
			c.ifAgent = append(c.ifAgent, s)
		case len(names) == 0 || slices.Contains(names, s.Name):
			c.services = append(c.services, s)
		default:
			c.dropped = append(c.dropped, s)
		}
	}
	return c, nil
}

// given settles the units that depend on the settings.
func (c Choice) given(s *config.Settings) Choice {
	if s.Agent != "" {
		return Choice{services: slices.Concat(c.services, c.ifAgent), dropped: c.dropped}
	}
	return Choice{services: c.services, dropped: slices.Concat(c.dropped, c.ifAgent)}
}

// Land chooses the service that runs "land --watch" for one repository.
func Land(repo string) (Choice, error) {
	s, err := watcher("land", repo)
	s.RunsAgent = true
	return Choice{services: []systemd.Service{s}}, err
}

// Review chooses the service that runs "review --watch" for one repository and reviewer.
func Review(repo, as string) (Choice, error) {
	s, err := watcher("review", repo)
	if err == nil && !reviewerName.MatchString(as) {
		err = fmt.Errorf("--as must be the reviewer's name, in letters, digits and dashes, not %q", as)
	}
	s.Name = strings.Replace(s.Name, "review-", "review-"+as+".", 1)
	s.Args = append(s.Args, "--as", as)
	return Choice{services: []systemd.Service{s}}, err
}

func watcher(command, repo string) (systemd.Service, error) {
	if !repoName.MatchString(repo) {
		return systemd.Service{}, fmt.Errorf("--repo must be owner/name, not %q", repo)
	}
	return systemd.Service{
		// An owner has no dot, so two repositories never share a name.
		Name:    "felipe-" + command + "-" + strings.ToLower(strings.Replace(repo, "/", ".", 1)),
		Purpose: command + " pull requests in " + repo,
		Args:    []string{command, "--watch", "--repo", repo},
	}, nil
}

// trigger is the unit that is enabled to make s run.
func trigger(s systemd.Service) string {
	if s.OnCalendar != "" {
		return s.Name + ".timer"
	}
	return s.Name + ".service"
}

func unitFiles(services []systemd.Service) []string {
	var names []string
	for _, s := range services {
		names = append(names, s.Name+".timer", s.Name+".service")
	}
	return names
}
