package rules

import (
	"os"
	"path"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// maxVarDepth ends a cycle of variables.
const maxVarDepth = 16

// expand fills in a template. It returns "" if a variable in it is not set,
// since $DIR/** must not come to /**.
func (t *trial) expand(template string) string {
	return t.expandIn(template, "", 0)
}

// expandIn is expand within the definition of the variable called defining.
func (t *trial) expandIn(template, defining string, depth int) string {
	home := ""
	if template == "~" || strings.HasPrefix(template, "~/") {
		home, template = shell.Home(t.World), template[1:]
	}
	complete := depth < maxVarDepth
	text := os.Expand(template, func(reference string) string {
		if !complete {
			return ""
		}
		name, fallback, hasFallback := strings.Cut(reference, ":-")
		value := t.variable(name, defining, depth+1)
		if value == "" {
			value = t.expandIn(fallback, defining, depth+1)
			complete = value != "" || hasFallback && fallback == ""
		}
		return value
	})
	if !complete {
		return ""
	}
	return home + text
}

func (t *trial) variable(name, defining string, depth int) string {
	for _, v := range t.Set.Vars {
		if v.Name == name && name != defining {
			return t.expandIn(v.Value, name, depth)
		}
	}
	switch name {
	case "root", "checkout":
		return t.Root
	case "main":
		return t.mainCheckout()
	}
	return t.World.Getenv(name)
}

func (t *trial) mainCheckout() string {
	if t.main == "" {
		t.main = t.Root
		if common := shell.CommonDir(t.World, t.Root); common != "" {
			t.main = strings.TrimSuffix(common, "/.git")
		}
	}
	return t.main
}

// locate returns the path that a template names, or "". A relative one starts
// at $root, which a policy may have moved.
func (t *trial) locate(template string) string {
	name := t.expand(template)
	if name == "" || path.IsAbs(name) {
		return name
	}
	return path.Join(shell.Join(t.Root, t.expand("$root")), name)
}
