package install

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/change"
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
		data, _ := change.Read(path)
		if doc, err := settings.Parse(path, data); err == nil && h.Flaw(doc) != "" {
			found = append(found, switchOff{fmt.Sprintf("%s in %s, so %s ignores that file", h.Flaw(doc), path, h.Name), true})
		}
	}
	return found
}

// whereOff names the setting and file by which a switch is off, or returns "".
func whereOff(s gen.Switch, root string) string {
	for _, name := range s.Files {
		path := filepath.Join(root, name)
		if rest, ok := strings.CutPrefix(name, "~/"); ok {
			path = filepath.Join(os.Getenv("HOME"), rest)
		}
		data, _ := change.Read(path) // what cannot be read switches nothing
		switch {
		case data == nil:
		case s.Text != "":
			if regexp.MustCompile(s.Text).Match(data) {
				return "a line in " + path
			}
		default:
			doc, err := settings.Parse(path, data)
			if err != nil || !doc.Get(s.Key, new(any)) {
				continue
			}
			if doc.Is(s.Key, s.Off) {
				return fmt.Sprintf("%s in %s", s.Key, path)
			}
			return ""
		}
	}
	return ""
}
