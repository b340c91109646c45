package sandbox

import "cmp"

// Recreate replaces the PR's commits with one on the tip of its base, by force, as a dependency bot's rebase does.
func (p PR) Recreate(c Change) string {
	defer p.lock()()
	pr := p.it.pr
	c.By = cmp.Or(c.By, p.it.opened.by)
	const scratch = "recreated"
	sha := pr.from.push(scratch, p.it.baseTip(), c)
	pr.from.setRef(heads+pr.branch, sha, p.act(c.By))
	pr.from.setRef(heads+scratch, "", p.act(c.By))
	p.it.repo.setChecks(sha, c.Checks, p.it.repo.s.now())
	return sha
}
