package shell

import (
	"path"
	"slices"
	"strings"
)

// find follows find's expression. The tree is not walked: each file that it
// may select stands as a glob, which a rule resolves only if it could matter.
func (w *walker) find(c *Command) {
	args := c.argv[1:]
	for len(args) > 0 && slices.Contains([]string{"-H", "-L", "-P", "-E"}, args[0].text) {
		args = args[1:]
	}
	end := slices.IndexFunc(args, func(arg word) bool { return arg.text == "" || strings.ContainsAny(arg.text[:1], "-(!") })
	if end < 0 {
		end = len(args)
	}
	selection := selection{roots: texts(args[:end]), depth: "/**/"}
	if end == 0 {
		selection.roots = []string{"."}
	}
	prints := true
	for args = args[end:]; len(args) > 0; args = args[1:] {
		switch arg := args[0]; arg.text {
		case "-exec", "-execdir", "-ok", "-okdir":
			end := slices.IndexFunc(args, func(arg word) bool { return arg.text == ";" || arg.text == "+" })
			if end < 0 {
				end = len(args)
			}
			for _, found := range selection.paths() {
				w.subshell(Wrapped, func() { w.run(substituted(args[1:end], "{}", found), c) })
			}
			args, prints = args[end-1:], false
		case "-delete":
			for _, found := range selection.paths() {
				if !selection.onlyDirs { // it deletes only empty ones
					w.remove(word{found, arg.span})
				}
			}
		case "-fprint", "-fprint0", "-fprintf", "-fls":
			w.touch(Write, args[min(1, len(args)-1)])
		default:
			args = args[selection.test(args):]
		}
	}
	if prints && w.stdout != nil {
		w.emit(strings.Join(selection.paths(), "\n") + "\n")
	}
}

// selection is what is known of the files that find's tests let through.
type selection struct {
	roots, names []string
	depth        string
	negated      bool
	onlyDirs     bool
	vague        bool // some test is not understood
}

// maxSelected bounds how many paths stand for what one find selects.
const maxSelected = 64

// test notes the test at the start of args, and returns how many values it took.
func (s *selection) test(args []word) int {
	name, negated := args[0].text, s.negated
	s.negated = name == "!" || name == "-not"
	value := ""
	if len(args) > 1 {
		value = args[1].text
	}
	switch name {
	case "-name", "-iname", "-path", "-ipath", "-wholename":
		if negated || len(args) > 2 && args[2].text == "-prune" {
			s.vague = true
		} else if base := path.Base(value); !strings.HasSuffix(name, "path") || base != "*" {
			s.names = append(s.names, base)
		} else {
			s.vague = true
		}
	case "-maxdepth":
		if value == "1" {
			s.depth = "/"
		}
	case "-type":
		s.onlyDirs = value == "d"
	case "-mindepth":
	case "(", ")", "!", "-not", "-o", "-or", "-a", "-and", "-print", "-print0", "-depth", "-xdev", ";", "+":
		return 0
	default:
		s.vague = true
		return 0
	}
	return min(1, len(args)-1)
}

func (s *selection) paths() []string {
	names := s.names
	if len(names) == 0 {
		names = []string{"*"}
	}
	var paths []string
	for _, root := range s.roots[:min(len(s.roots), maxSelected)] {
		for _, name := range names[:min(len(names), maxSelected)] {
			if s.vague && strings.HasPrefix(name, "*") {
				paths = append(paths, root+"/"+unknown)
			} else {
				paths = append(paths, globMark+root+s.depth+name)
			}
		}
	}
	return paths
}

func substituted(words []word, placeholder, value string) []word {
	out := slices.Clone(words)
	for i := range out {
		if count := strings.Count(out[i].text, placeholder); count*len(value) <= MaxCommand {
			out[i].text = strings.ReplaceAll(out[i].text, placeholder, value)
		}
	}
	return out
}

// xargs runs its command on what is known of its input.
func (w *walker) xargs(c *Command) {
	w.files(c)
	input := w.input()
	if c.has("--arg-file") {
		input = unknown
	}
	run := func(argv []word) {
		w.subshell(Wrapped, func() {
			w.stdin = nil
			w.spend(len(joined(argv).text) / bytesPerStep)
			w.run(argv, c)
		})
	}
	placeholder, replaces := c.value("-I")
	if value, ok := c.value("--replace"); ok {
		placeholder, replaces = value, true
	}
	if placeholder == "" {
		placeholder = "{}"
	}
	items := strings.Fields(input)
	if replaces {
		items = strings.Split(strings.TrimSpace(input), "\n")
	}
	switch {
	case len(c.rest) == 0:
		w.emit(strings.Join(items, " ") + "\n")
	case replaces:
		for _, item := range items {
			if w.spend(len(c.rest)) {
				run(substituted(c.rest, placeholder, item))
			}
		}
	default:
		argv := slices.Clip(c.rest)
		for _, item := range items {
			argv = append(argv, word{strings.Trim(item, `"'`), c.rest[len(c.rest)-1].span})
		}
		if count, _ := c.value("--max-args"); count == "1" && len(items) > 1 {
			for _, item := range argv[len(c.rest):] {
				run(append(slices.Clip(c.rest), item))
			}
			return
		}
		run(argv)
	}
}
