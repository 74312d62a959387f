package shell

import (
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// repo is a git repository as it would be at this point of the command. What
// the command has not set is asked of git, and only when a verdict needs it.
type repo struct {
	ask    func(args ...string) string
	stored func() []setting
	// What earlier steps of the command have configured, and their branches.
	written []setting
	created []string
	// head and previous give the branches that may be checked out now, and
	// before the last switch.
	head, previous func() []string
}

// setting is one line of git's configuration.
type setting struct {
	key, value string
	unset      bool
}

func newSetting(key, value string) setting {
	// Only the subsection, between the first and last dots, keeps its case.
	first, last := strings.IndexByte(key, '.'), strings.LastIndexByte(key, '.')
	if first >= 0 {
		key = strings.ToLower(key[:first]) + key[first:last] + strings.ToLower(key[last:])
	}
	return setting{key: key, value: value}
}

// repoOf returns the repository that a git command works in.
func (w *walker) repoOf(c *Command) *repo {
	gitDir, _ := w.assigned("GIT_DIR")
	for _, option := range c.Options {
		if option.Name == "--git-dir" {
			gitDir = option.Value
		}
	}
	if gitDir != "" {
		gitDir = Join(c.Dir, gitDir)
		return w.repoAt(strings.TrimSuffix(gitDir, "/.git"), "GIT_DIR="+gitDir)
	}
	top := Checkout(w.World, c.Dir)
	// One that the command creates is not on disk yet.
	for dir := c.Dir; len(dir) > len(top) && dir != path.Dir(dir); dir = path.Dir(dir) {
		if r := w.repos[dir]; r != nil {
			return r
		}
	}
	if top == "" {
		top = c.Dir
	}
	return w.repoAt(top)
}

// maxGitCalls bounds the time that one verdict may spend on git.
const maxGitCalls = 64

func (w *walker) repoAt(dir string, env ...string) *repo {
	if r := w.repos[dir]; r != nil {
		return r
	}
	r := &repo{}
	r.ask = func(args ...string) string { return w.askGit(dir, env, args...) }
	r.stored = sync.OnceValue(func() []setting { return parseSettings(r.ask("config", "-z", "--list")) })
	r.head = r.branchNamed("symbolic-ref", "-q", "HEAD")
	r.previous = r.branchNamed("rev-parse", "--symbolic-full-name", "@{-1}")
	if w.repos == nil {
		w.repos = map[string]*repo{}
	}
	w.repos[dir] = r
	return r
}

// askGit never passes on the command's own -c or environment, which could make
// git run a program.
func (w *walker) askGit(dir string, env []string, args ...string) string {
	if w.err != nil || !Known(dir) {
		return ""
	}
	if w.gitCalls++; w.gitCalls > maxGitCalls {
		w.fail(fmt.Errorf("the verdict needs more than %d answers from git", maxGitCalls))
		return ""
	}
	out, err := w.World.Git(dir, env, args...)
	if err != nil {
		w.fail(fmt.Errorf("the verdict depends on git: %w", err))
	}
	return out
}

func (r *repo) branchNamed(query ...string) func() []string {
	return sync.OnceValue(func() []string {
		if name, ok := strings.CutPrefix(strings.TrimSpace(r.ask(query...)), branchPrefix); ok {
			return []string{name}
		}
		return nil
	})
}

func (r *repo) switchTo(names ...string) {
	r.previous, r.head = r.head, func() []string { return names }
}

func parseSettings(list string) []setting {
	var settings []setting
	for entry := range strings.SplitSeq(list, "\x00") {
		key, value, valued := strings.Cut(entry, "\n")
		if !valued {
			value = "true"
		}
		settings = append(settings, setting{key: key, value: value})
	}
	return settings
}

// config is the settings that one git command sees, the strongest last.
type config []setting

func (w *walker) configOf(c *Command) config {
	r := w.repoOf(c)
	all := slices.Concat(r.stored(), r.written)
	for i := 0; ; i++ {
		key, ok := w.assigned("GIT_CONFIG_KEY_" + strconv.Itoa(i))
		if !ok {
			break
		}
		all = append(all, newSetting(key, w.Get("GIT_CONFIG_VALUE_"+strconv.Itoa(i)).String()))
	}
	for _, option := range c.Options {
		switch key, value, valued := strings.Cut(option.Value, "="); {
		case option.Name == "--config-env":
			all = append(all, newSetting(key, w.Get(value).String()))
		case option.Name == "--config" && valued:
			all = append(all, newSetting(key, value))
		case option.Name == "--config":
			all = append(all, newSetting(key, "true"))
		}
	}
	w.spend(len(all) / 8)
	return all
}

func (cfg config) all(key string) []string {
	var values []string
	for _, s := range cfg {
		if s.key == key && s.unset {
			values = nil
		} else if s.key == key {
			values = append(values, s.value)
		}
	}
	return values
}

// get returns the value of the first of the keys that is set.
func (cfg config) get(keys ...string) string {
	for _, key := range keys {
		if values := cfg.all(key); len(values) > 0 {
			return values[len(values)-1]
		}
	}
	return ""
}
