package shell

import (
	"path"
	"slices"
	"strings"
)

// finder follows find's expression. The tree is not walked: each file that it
// may select stands as a glob, which a rule resolves only if it could matter.
type finder struct {
	*walker
	command *Command
	args    []word // not yet read
	roots   []word
	depth   string
	acted   bool // so nothing is printed by default
}

// selection is what is known of some files that reach a point of the expression.
type selection struct {
	name     string // a glob
	onlyDirs bool
	vague    bool // a test that is not understood has left some out
}

// maxSelected bounds the roots of one find, and its selections.
const maxSelected = 64

func (w *walker) find(c *Command) {
	f := &finder{walker: w, command: c, args: c.argv[1:], depth: "/**/"}
	for f.at("-H|-L|-P|-E") {
		f.next()
	}
	for len(f.args) > 0 && strings.IndexAny(f.args[0].text, "-(!") != 0 {
		f.roots = append(f.roots, f.next())
	}
	if len(f.roots) == 0 {
		f.roots = []word{{text: "."}}
	}
	// It holds for the whole expression, wherever it stands.
	if depth, _ := c.value("-maxdepth"); depth == "1" {
		f.depth = "/"
	}
	if found := f.anyOf([]selection{{name: "*"}}); !f.acted {
		f.list(found)
	}
}

func (f *finder) next() (arg word) {
	if len(f.args) > 0 {
		arg, f.args = f.args[0], f.args[1:]
	}
	return arg
}

func (f *finder) at(spellings string) bool {
	return len(f.args) > 0 && hasAlternative(spellings, f.args[0].text)
}

func (f *finder) accept(spellings string) bool {
	found := f.at(spellings)
	if found {
		f.next()
	}
	return found
}

// anyOf reads alternatives, and returns those of the files that pass one.
func (f *finder) anyOf(files []selection) (passed []selection) {
	for {
		left := files
		for len(f.args) > 0 && !f.at("-o|-or|,|)") {
			left = f.term(left)
		}
		passed = append(passed, left[:min(len(left), maxSelected-len(passed))]...)
		if !f.accept("-o|-or|,") {
			return passed
		}
		if len(left) > 0 && left[0].vague {
			files = narrowed(files, blur)
		}
	}
}

// term reads one test or action, and returns those of the files that pass it.
func (f *finder) term(files []selection) []selection {
	if !f.spend(1+len(files)/4) || !f.descend() {
		f.args = nil
		return nil
	}
	defer f.ascend()
	switch arg := f.next(); arg.text {
	case "(":
		files = f.anyOf(files)
		f.accept(")")
	case "!", "-not":
		f.term(files)
		return narrowed(files, blur)
	case "-name", "-iname":
		glob := f.next().text
		return narrowed(files, func(s *selection) { s.name = bothNames(s.name, glob) })
	case "-path", "-ipath", "-wholename":
		glob := path.Base(f.next().text)
		return narrowed(files, func(s *selection) { s.name, s.vague = bothNames(s.name, glob), true })
	case "-type":
		kind := f.next().text
		return narrowed(files, func(s *selection) { s.onlyDirs, s.vague = kind == "d", s.vague || !strings.ContainsAny(kind, "fd") })
	case "-maxdepth", "-mindepth":
		f.next()
	case "-a", "-and", "-depth", "-xdev":
	default:
		if !f.act(arg, files) {
			return narrowed(files, blur)
		}
		f.acted = true
	}
	return files
}

// act follows an action, and reports whether arg is one.
func (f *finder) act(arg word, files []selection) bool {
	switch arg.text {
	case "-exec", "-execdir", "-ok", "-okdir":
		var argv []word
		for len(f.args) > 0 && !f.accept(";|+") {
			argv = append(argv, f.next())
		}
		for _, found := range f.paths(files) {
			f.subshell(Wrapped, func() { f.run(substituted(argv, "{}", found), f.command) })
		}
	case "-delete": // of directories, only empty ones
		for _, found := range f.paths(slices.DeleteFunc(slices.Clone(files), func(s selection) bool { return s.onlyDirs })) {
			f.remove(word{found, arg.span})
		}
	case "-fprint", "-fprint0", "-fprintf", "-fls":
		f.touch(Write, f.next())
	case "-print", "-print0":
		f.list(files)
	default:
		return false
	}
	return true
}

func (f *finder) list(files []selection) {
	if f.stdout != nil {
		f.emit(strings.Join(f.paths(files), "\n") + "\n")
	}
}

func (f *finder) paths(files []selection) (paths []string) {
	for _, root := range f.roots[:min(len(f.roots), maxSelected)] {
		for _, s := range files {
			switch {
			case !f.spend(1):
				return nil
			case s.vague && strings.HasPrefix(s.name, "*"):
				paths = append(paths, root.text+"/"+unknown)
			case s.name == "*" && len(path.Ext(root.text)) > 1: // it may be a file
				paths = append(paths, root.text, globMark+root.text+f.depth+s.name)
			default:
				paths = append(paths, globMark+root.text+f.depth+s.name)
			}
		}
	}
	return paths
}

func narrowed(files []selection, change func(*selection)) []selection {
	files = slices.Clone(files)
	for i := range files {
		change(&files[i])
	}
	return files
}

func blur(s *selection) { s.vague = true }

// bothNames returns a glob for the names that match both a and b, or else for
// those that match one of them.
func bothNames(a, b string) string {
	switch {
	case len(a)+len(b) > maxPath:
		return unknown
	case a == "*" || !strings.Contains(b, "*"):
		return b
	case b == "*":
	case strings.HasSuffix(a, "*") && strings.HasPrefix(b, "*"):
		return a + b[1:]
	case strings.HasSuffix(b, "*") && strings.HasPrefix(a, "*"):
		return b + a[1:]
	}
	return a
}
