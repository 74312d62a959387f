package install

import (
	"fmt"
	"path/filepath"
	"regexp"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine/rules"
	"github.com/perimeter/perimeter/internal/engine/shell"
	"github.com/perimeter/perimeter/internal/settings"
)

// switchOff is a setting that has turned a harness's hooks off.
type switchOff struct {
	text   string
	pinned bool // the launch arguments overrule it
}

func switchesOff(h *gen.Harness, root string) []switchOff {
	var found []switchOff
	for _, s := range h.Switches {
		if where := whereOff(s, root); where != "" {
			found = append(found, switchOff{where + " turns the hooks of " + h.Name + " off", s.Pinned})
		}
	}
	if path := filepath.Join(root, h.Local); h.Local != "" && h.RunsCommands() {
		if _, doc, err := settings.Read(path); err == nil && h.Flaw(doc) != "" {
			found = append(found, switchOff{fmt.Sprintf("%s in %s, so %s ignores that file", h.Flaw(doc), path, h.Name), true})
		}
	}
	return found
}

// whereOff names the setting and file by which a switch is off, or returns "".
func whereOff(s gen.Switch, root string) string {
	for _, name := range s.Files {
		file := readSetting(root, name)
		what, text := "a line", file.Data
		if s.Key != "" && text != nil {
			doc, err := settings.ParseLoose(file.Path, file.Data)
			if err != nil {
				continue
			}
			what, text = s.Key, doc.Raw(s.Key)
		}
		switch {
		case text == nil:
		case regexp.MustCompile(s.Off).Match(text):
			return what + " in " + file.Path
		case s.Key != "":
			return ""
		}
	}
	return ""
}

// readSetting reads a file that is named as in a policy. What cannot be read
// switches nothing, and has no data.
func readSetting(root, name string) gen.File {
	judge := rules.Judge{Set: &rules.Set{}, Root: root, World: shell.Machine{}}
	path := shell.Join(root, judge.Expand(name))
	data, _ := change.Read(path)
	return gen.File{Path: path, Data: data}
}
