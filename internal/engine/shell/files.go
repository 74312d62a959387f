package shell

import (
	"path"
	"slices"
	"strings"
)

// maxPath is the longest path that a system call accepts.
const maxPath = 4096

// Join resolves name against dir as text. A name that starts with an unknown
// part may be absolute, so it is kept as it is.
func Join(dir, name string) string {
	switch {
	case len(dir)+len(name) > 2*maxPath:
		return unknown
	case strings.HasPrefix(name, "/") || strings.HasPrefix(name, markPrefix):
		return path.Clean(name)
	case !path.IsAbs(dir) && strings.HasPrefix(name, ".."):
		return unknown + "/" + path.Base(name)
	}
	return path.Clean(dir + "/" + name)
}

// files records the reads and writes that the roles of c's arguments imply.
func (w *walker) files(c *Command) {
	if !w.spend(len(c.Options) * len(c.Operands) / bytesPerStep) { // each operand looks at the options
		return
	}
	for _, option := range c.Options {
		if option.role != "" && option.Value != "" {
			w.use(c, option.role, word{option.Value, option.span})
		}
	}
	for _, operand := range c.operands() {
		w.use(c, operand.role, operand.word)
	}
	if len(c.operands()) == 0 {
		switch c.nextRole() {
		case roleSearch:
			w.searchGlobs(c, word{".", c.argv[0].span})
		case rolePatch:
			w.use(c, rolePatch, word{"-", c.argv[0].span})
		}
	} else if operands := c.operands(); len(operands) == 1 && operands[0].role == roleText && c.nextRole() == roleSearch {
		w.searchGlobs(c, word{".", c.argv[0].span})
	}
}

func (w *walker) use(c *Command, r role, arg word) {
	switch r {
	case roleAny:
		w.guess(arg)
	case roleUpload:
		if at := strings.IndexAny(arg.text, "@<"); at == 0 || at > 0 && arg.text[at-1] == '=' {
			w.guess(arg)
		}
	case roleCode:
		w.inline(arg, wordsOf(c.operands()), false)
	case roleJob:
		w.childShell(arg, nil)
	case roleSQL:
		c.addStatements(arg)
	case roleRead:
		w.touch(Read, arg)
	case roleCopy, rolePack:
		if r == rolePack || c.has("--recursive") {
			w.touchTree(Read, arg, &Tree{Excluded: c.excluded()})
		} else {
			w.touch(Read, arg)
		}
	case roleWrite:
		w.touch(Write, arg)
		if c != nil && c.Name == "tee" && w.spend(len(w.input())/bytesPerStep) {
			if draft := w.draft(arg.text, c.has("-a")); draft != nil {
				draft.WriteString(w.input())
			}
		}
	case roleEdit:
		delete(w.drafts, Join(w.dir, arg.text))
		w.touch(Read, arg)
		w.touch(Write, arg)
	case roleRemove:
		w.remove(arg)
	case roleMove:
		w.touch(Read, arg)
		w.remove(arg)
	case roleTarget:
		w.copyTo(c, arg)
	case roleSearch:
		w.touch(Read, arg)
		w.searchGlobs(c, arg)
	case roleObject:
		w.gitObject(arg)
	case rolePatch:
		if content, ok := w.contents(arg.text); ok {
			arg.text = content
		}
		w.patch(arg)
	}
}

// touch records a read or write of a path, and returns it for more detail.
// It returns nil for a path that no rule could match.
func (w *walker) touch(kind Kind, arg word) *Effect {
	name, glob := strings.CutPrefix(arg.text, globMark)
	if kind == Read && w.SkipReads || kind == Write && w.SkipWrites ||
		name == "" || name == "-" || name == "/dev/null" || len(name) > maxPath || !w.spend(fileSteps+(len(w.dir)+len(name))/bytesPerStep) {
		return nil
	}
	effect := Effect{Kind: kind, Name: Join(w.dir, name), Glob: glob, Dir: w.dir, Span: arg.span}
	// Tools fold "link/.." as text, and the system follows the link first.
	if strings.Contains(name, "../") && Known(effect.Name) {
		if !path.IsAbs(name) {
			name = w.dir + "/" + name
		}
		dir, base := path.Split(name)
		if physical := path.Join(Resolve(w.World, dir), base); physical != effect.Name {
			w.effects = append(w.effects, Effect{Kind: kind, Name: physical, Glob: glob, Dir: w.dir, Span: arg.span})
		}
	}
	w.effects = append(w.effects, effect)
	return &w.effects[len(w.effects)-1]
}

func (w *walker) touchTree(kind Kind, arg word, tree *Tree) {
	if effect := w.touch(kind, arg); effect != nil {
		effect.Tree = tree
	}
}

func (w *walker) remove(arg word) {
	if effect := w.touch(Write, arg); effect != nil {
		effect.Tree, effect.NoFollow = &wholeTree, true
	}
}

// excluded returns the globs on the names that c leaves out of a tree. A list
// or filter that is not understood may leave out anything.
func (c *Command) excluded() (globs []string) {
	for _, option := range c.Options {
		if option.role == roleExclude {
			globs = append(globs, path.Base(strings.TrimSuffix(strings.TrimSuffix(option.Value, "/**"), "/*")))
		}
	}
	if c.has("--exclude-from", "--files-from", "--filter", "--exclude-vcs-ignores", "--include") {
		return []string{"*"}
	}
	return globs
}

// guess reads an argument of unknown purpose as the files that it may name:
// FILE, key=FILE, @FILE or file://FILE, alone or in a list such as FILE:/mount.
func (w *walker) guess(arg word) {
	if w.SkipReads || len(arg.text) > maxPath {
		return
	}
	name := strings.TrimPrefix(arg.text, "file://")
	if strings.Contains(name, "://") {
		return
	}
	if strings.ContainsAny(name, " \t\n") {
		// Prose, unless there is such a file.
		if _, err := w.World.Lstat(Join(w.dir, name)); err == nil {
			w.touch(Read, word{name, arg.span})
		}
		return
	}
	for item := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == ',' || r == ';' || r == ':' }) {
		w.touch(Read, word{strings.TrimLeft(item[strings.LastIndexByte(item, '=')+1:], "@<"), arg.span})
	}
}

// copyTo records the writes of cp, mv and their like.
func (w *walker) copyTo(c *Command, target word) {
	if w.SkipWrites {
		return
	}
	sources := slices.DeleteFunc(slices.Clone(c.operands()), func(o Operand) bool {
		return o.role != roleCopy && o.role != roleMove
	})
	into := len(sources) > 1 || strings.HasSuffix(target.text, "/") || c.has("--target-directory") ||
		!c.has("--no-target-directory") && w.isDir(Join(w.dir, target.text))
	excluded := c.excluded()
	for _, from := range sources {
		to := target
		// rsync copies the contents of a source that ends in a slash.
		if into && (c.Name != "rsync" || !strings.HasSuffix(from.text, "/")) {
			to.text += "/" + path.Base(from.text)
		}
		w.touchTree(Write, to, &Tree{From: Join(w.dir, from.text), Excluded: excluded})
		if c.has("--delete") {
			w.touchTree(Write, to, &Tree{Excluded: excluded})
		}
	}
}

func (w *walker) isDir(name string) bool {
	info, err := w.World.Lstat(name + "/.")
	return err == nil && info.IsDir()
}

func (w *walker) searchGlobs(c *Command, dir word) {
	for _, option := range c.Options {
		if option.role == roleGlob {
			w.search(word{dir.text, option.span}, option.Value)
		}
	}
}

// search records that the files under dir which match glob are read.
func (w *walker) search(dir word, glob string) {
	if glob == "" || glob[0] == '!' {
		return
	}
	if dir.text == "" {
		dir.text = "."
	}
	dir.text = globMark + dir.text + "/**/" + strings.TrimPrefix(strings.TrimPrefix(glob, "/"), "**/")
	w.touch(Read, dir)
}
