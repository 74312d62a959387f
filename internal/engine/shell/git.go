package shell

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// git follows what the table cannot say of a git command.
func (w *walker) git(c *Command) {
	if c.parent == nil {
		w.gitAlias(c)
		return
	}
	if help, _ := c.Switched("--help"); help || c.has("-h") {
		return
	}
	name := c.Operands[c.ownOperands-1].text
	switch name {
	case "push", "send-pack":
		w.gitPush(c)
	case "pull":
		w.gitPull(c)
	case "config":
		w.gitConfig(c)
	case "clean":
		w.gitClean(c, name)
	case "stash":
		w.gitClean(c, name)
		w.gitMoveHead(c, name)
	case "checkout":
		c.ended = w.checksOutPaths(c)
		w.gitMoveHead(c, name)
	case "switch", "branch", "add", "clone", "init":
		w.gitMoveHead(c, name)
	}
	first := len(w.effects)
	if w.stdout == nil || !w.gitPrint(c) {
		w.follow(c)
	}
	for i := first; i < len(w.effects) && name == "rm"; i++ {
		w.effects[i].Tree = &Tree{Tracked: true}
	}
}

// gitAlias runs what a command that is not built in stands for.
func (w *walker) gitAlias(c *Command) {
	if len(c.rest) == 0 {
		return
	}
	name, args := c.rest[0], c.rest[1:]
	alias := word{w.configOf(c).get("alias." + strings.ToLower(name.text)), name.span}
	if script, ok := strings.CutPrefix(alias.text, "!"); ok {
		w.subshell(0, func() {
			w.dir = cmp.Or(Checkout(w.World, w.dir), w.dir)
			w.childShell(word{script + ` "$@"`, name.span}, texts(c.rest))
		})
		return
	}
	if alias.text == "" {
		w.print(c)
		return
	}
	w.subshell(0, func() {
		argv := slices.Clone(c.argv[:len(c.argv)-len(c.rest)])
		w.dir, w.outer = c.startDir, name.span
		for source, err := range syntax.NewParser().WordsSeq(strings.NewReader(alias.text)) {
			if err != nil {
				break
			}
			argv = append(argv, word{w.literal(source), name.span})
		}
		w.run(append(argv, args...), c)
	})
}

// gitPull gives a pull the --rebase that its configuration implies.
func (w *walker) gitPull(c *Command) {
	if given, _ := c.Switched("-r"); given || c.has("--ff-only") {
		return
	}
	cfg := w.configOf(c)
	mode := cfg.get("pull.rebase")
	if slices.ContainsFunc(cfg, func(s setting) bool {
		return strings.HasPrefix(s.key, "branch.") && strings.HasSuffix(s.key, ".rebase")
	}) {
		for _, branch := range w.repoOf(c).head() {
			mode = cfg.get("branch."+branch+".rebase", "pull.rebase")
		}
	}
	if mode != "" && Known(mode) {
		c.Options = append(c.Options, Option{Name: "-r", Value: mode})
	}
}

// gitConfig tells a change of configuration from a look at it.
func (w *walker) gitConfig(c *Command) {
	args, verb := texts(wordsOf(c.operands())), ""
	if len(args) > 0 && slices.Contains([]string{"get", "list", "set", "unset", "edit", "remove-section", "rename-section"}, args[0]) {
		verb, args = args[0], args[1:]
	}
	if _, err := strconv.Atoi(c.argv[len(c.argv)-1].text); err == nil && len(args) == 1 {
		args = append(args, unknown) // a value such as -1 looks like an option
	}
	unsets := verb == "unset" || c.has("--unset", "--unset-all")
	looks := verb == "get" || verb == "list" ||
		c.has("-l", "--get", "--get-all", "--get-regexp", "--get-urlmatch", "--get-color", "--get-colorbool")
	writes := !looks && (verb != "" || unsets || len(args) > 1 || c.has("-e", "--remove-section"))

	file, named := c.value("-f")
	span := joined(c.argv).span
	switch {
	case !writes:
		w.touch(Read, word{file, span})
		return
	case c.has("--global"):
		file = w.pathOr("GIT_CONFIG_GLOBAL", w.Get("HOME").String()+"/.gitconfig")
	case c.has("--system"):
		file = w.pathOr("GIT_CONFIG_SYSTEM", "/etc/gitconfig")
	case !named:
		file = w.pathOr("GIT_CONFIG", cmp.Or(Checkout(w.World, w.dir), w.dir)+"/.git/config")
	}
	w.touch(Write, word{file, span})
	if len(args) > 1 || unsets && len(args) > 0 {
		change := newSetting(args[0], args[len(args)-1])
		change.unset = unsets
		r := w.repoOf(c)
		r.written = append(r.written, change)
	}
}

// pathOr returns the path in a variable, or else fallback.
func (w *walker) pathOr(name, fallback string) string {
	if value := w.Get(name).String(); value != "" && (value != unknown || w.values[name].assigned) {
		return value
	}
	return fallback
}

// gitClean asks git which untracked files a clean or a stash would take away.
func (w *walker) gitClean(c *Command, name string) {
	query := []string{"-c", "core.fsmonitor=false", "-c", "core.quotePath=false", "clean", "--dry-run"}
	paths := texts(wordsOf(c.operands()))
	switch {
	case w.SkipWrites || c.has("-n") || name == "stash" && (!c.has("-u", "-a") || c.Mentions("show")):
		return
	case name == "stash":
		query = append(query, "-d")
		if c.has("-a") {
			query = append(query, "-x")
		}
		if len(paths) > 0 && paths[0] == "push" {
			paths = paths[1:]
		}
		if len(paths) == 0 || paths[0] == "save" {
			paths = []string{":/"}
		}
	default:
		for _, option := range c.Options[c.ownOptions:] {
			if slices.Contains([]string{"-d", "-x", "-X", "-e"}, option.Name) {
				query = append(query, option.Name+option.Value)
			}
		}
	}
	for line := range strings.Lines(w.askGit(w.dir, []string{"LC_ALL=C"}, slices.Concat(query, []string{"--"}, paths)...)) {
		if file, ok := strings.CutPrefix(strings.TrimSuffix(line, "\n"), "Would remove "); ok {
			w.remove(word{file, joined(c.argv).span})
		}
	}
}

// gitObject reads what a pathspec or a rev:path names.
func (w *walker) gitObject(arg word) {
	if strings.HasPrefix(arg.text, ":!") || strings.HasPrefix(arg.text, ":^") || strings.HasPrefix(arg.text, ":(exclude") {
		return
	}
	if colon := strings.LastIndexByte(arg.text, ':'); colon >= 0 {
		if arg.text = strings.TrimPrefix(arg.text[colon+1:], "/"); !strings.HasPrefix(arg.text, "./") && !strings.HasPrefix(arg.text, "../") {
			arg.text = cmp.Or(Checkout(w.World, w.dir), w.dir) + "/" + arg.text
		}
	}
	if strings.ContainsAny(arg.text, "*?") && Known(arg.text) {
		w.search(word{".", arg.span}, arg.text)
	} else if effect := w.touch(Read, arg); effect != nil {
		effect.NoFollow = true
	}
}

// gitPrint emits the answers that scripts build paths and refspecs from, and
// reports whether c gives one.
func (w *walker) gitPrint(c *Command) bool {
	switch {
	case c.has("--show-toplevel"):
		w.emit(cmp.Or(Checkout(w.World, w.dir), unknown) + "\n")
	case c.has("--show-current") || c.Mentions("HEAD") && (c.has("--abbrev-ref") || c.has("--short") && c.Mentions("symbolic-ref")):
		w.emit(w.mark(source{command: c, branches: w.repoOf(c).head}) + "\n")
	case c.Mentions("HEAD") && (c.has("--symbolic-full-name") || c.Mentions("symbolic-ref")):
		w.emit(branchPrefix + w.mark(source{command: c, branches: w.repoOf(c).head}) + "\n")
	default:
		return false
	}
	return true
}
