package shell

import (
	"cmp"
	"strings"
	"sync"
)

const branchPrefix = "refs/heads/"

// push works out the branches that one git push would update.
type push struct {
	*walker
	repo   *repo
	config func() config
	remote string // as given; empty if git chooses
	span   Span
}

func (w *walker) gitPush(c *Command) {
	if _, dry := c.Switched("-n"); dry || w.SkipPushes {
		return
	}
	p := push{walker: w, repo: w.repoOf(c), span: joined(c.argv).span}
	p.config = sync.OnceValue(func() config { return w.configOf(c) })
	p.remote, _ = c.value("--repo")
	refspecs := c.operands()
	if len(refspecs) > 0 {
		p.remote, refspecs = refspecs[0].text, refspecs[1:]
	}
	switch {
	case c.has("--all", "--mirror"):
		p.reach("*")
	case len(refspecs) == 0 && !c.has("--tags"):
		p.unnamed()
	}
	for i := 0; i < len(refspecs); i++ {
		if refspecs[i].text == "tag" {
			i++
			continue
		}
		p.span = refspecs[i].span
		for _, refspec := range w.withBranches(refspecs[i].text) {
			if c.has("--delete") {
				refspec = ":" + refspec
			}
			p.refspec(refspec, true)
		}
	}
}

// withBranches fills in each $(git branch --show-current) in text.
func (w *walker) withBranches(text string) []string {
	for mark, from := range sourcesIn(w.sources, text) {
		if from.branches == nil {
			continue
		}
		var filled []string
		for _, branch := range from.branches() {
			filled = append(filled, strings.ReplaceAll(text, string(mark), branch))
		}
		if len(filled) == 1 && filled[0] != text && Known(from.branches()[0]) {
			return w.withBranches(filled[0])
		}
		return filled
	}
	return []string{text}
}

// unnamed follows a push with no refspec.
func (p *push) unnamed() {
	cfg, heads := p.config(), p.repo.head()
	if len(heads) == 0 {
		heads = []string{""}
	}
	for _, branch := range heads {
		remote := "remote." + cmp.Or(p.remote,
			cfg.get("branch."+branch+".pushremote", "remote.pushdefault", "branch."+branch+".remote"), "origin")
		mirror, configured, mode := cfg.get(remote+".mirror"), cfg.all(remote+".push"), cfg.get("push.default")
		switch {
		case mirror != "" && !isFalse(mirror), len(configured) == 0 && mode == "matching":
			p.reach("*")
		case len(configured) > 0:
			for _, refspec := range configured {
				p.refspec(refspec, false)
			}
		case mode != "nothing":
			p.reach(p.upstreamOr(branch))
		}
	}
}

// refspec follows one refspec. A bare name on the command line takes its
// destination from the configuration.
func (p *push) refspec(text string, typed bool) {
	from, to, explicit := strings.Cut(strings.TrimPrefix(text, "+"), ":")
	switch {
	case strings.HasPrefix(from, "^"):
	case explicit && from == "" && to == "":
		p.reach("*")
	case explicit:
		p.reach(to)
	case from == "HEAD" || from == "@":
		for _, branch := range p.repo.head() {
			p.reach(branch)
		}
	case typed && !strings.ContainsAny(text, "+*"):
		p.reach(p.mapped(from))
	default:
		p.reach(from)
	}
}

// mapped returns where a lone branch name is pushed.
func (p *push) mapped(name string) string {
	branch, ok := branchOf(name)
	if !ok {
		return name
	}
	for _, refspec := range p.config().all("remote." + p.remote + ".push") {
		from, to, explicit := strings.Cut(strings.TrimPrefix(refspec, "+"), ":")
		prefix, suffix, wild := strings.Cut(from, "*")
		middle, starts := strings.CutPrefix(branchPrefix+branch, prefix)
		middle, ends := strings.CutSuffix(middle, suffix)
		if explicit && from != "" && starts && ends && (wild || middle == "") {
			return strings.Replace(to, "*", middle, 1)
		}
	}
	return p.upstreamOr(branch)
}

func (p *push) upstreamOr(branch string) string {
	if mode := p.config().get("push.default"); mode == "upstream" || mode == "tracking" {
		return cmp.Or(p.config().get("branch."+branch+".merge"), branch)
	}
	return branch
}

func (p *push) reach(ref string) {
	if branch, ok := branchOf(ref); ok {
		p.effects = append(p.effects, Effect{Kind: Push, Name: branch, Glob: strings.Contains(branch, "*"), Dir: p.dir, Span: p.span})
	}
}

// branchOf returns the branch that a ref names, unless it is another kind.
func branchOf(ref string) (string, bool) {
	if ref == "refs/*" {
		return "*", true
	}
	if branch, ok := strings.CutPrefix(strings.TrimPrefix(ref, "refs/"), "heads/"); ok {
		return branch, true
	}
	return ref, ref != "" && !strings.HasPrefix(ref, "refs/")
}
