package gen

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/settings"
)

// UserFile is the user's own settings file. It takes the hooks for a checkout
// that tracks the harness's only project file.
type UserFile struct {
	Path    string // from the home folder
	HomeVar string // a variable that replaces HOME

	// Shell text: to read the payload, for the folder that the agent started
	// in, to hand the payload on, and to let a call pass.
	read, start, feed, pass string
}

// Locate returns the file's path.
func (u *UserFile) Locate(getenv func(string) string) (string, error) {
	home := cmp.Or(getenv(u.HomeVar), getenv("HOME"))
	if !filepath.IsAbs(home) {
		return "", fmt.Errorf("cannot find ~/%s: HOME is not set to an absolute path", u.Path)
	}
	return filepath.Join(home, u.Path), nil
}

// Route is the hooks of one checkout.
type Route struct {
	Root  string
	Hooks []settings.Hook
}

// Dispatch makes one set of hooks out of those of several checkouts. The shell
// picks the checkout, so a broken guard cannot block an agent anywhere else.
func (u *UserFile) Dispatch(routes []Route) []settings.Hook {
	type slot struct {
		event string
		index int
	}
	var slots []slot
	hooks, arms := map[slot]settings.Hook{}, map[slot]string{}
	// In reverse order a nested checkout comes before the one around it.
	for _, route := range slices.SortedFunc(slices.Values(routes), func(a, b Route) int { return strings.Compare(b.Root, a.Root) }) {
		for event, list := range settings.ByEvent(route.Hooks) {
			for i, hook := range list {
				at := slot{event, i}
				if _, seen := hooks[at]; !seen {
					slots = append(slots, at)
				}
				arms[at] += fmt.Sprintf("%s*) %s{ %s; };; ", quote(route.Root+"/"), u.feed, hook.Handler.Command)
				hook.Handler.Timeout = max(hook.Handler.Timeout, hooks[at].Handler.Timeout)
				hook.Handler.LoopLimit = max(hook.Handler.LoopLimit, hooks[at].Handler.LoopLimit)
				hooks[at] = hook
			}
		}
	}
	var merged []settings.Hook
	for _, at := range slots {
		hook := hooks[at]
		if u.pass != "" && hook.Gate {
			arms[at] += "*) " + u.pass + ";; "
		}
		hook.Handler.FailClosed = false // it would hold outside the checkouts too
		hook.Handler.Command = fmt.Sprintf(`%scase "$(cd "%s" 2>/dev/null && pwd -P)/" in %sesac`, u.read, u.start, arms[at])
		merged = append(merged, hook)
	}
	return merged
}
