package gen

import (
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var copilot = Harness{
	Name:    "copilot",
	Local:   ".github/hooks/perimeter.local.json",
	Tracked: ".github/hooks/perimeter.json",
	Switches: []Switch{
		{Files: []string{".github/copilot/settings.local.json", ".github/copilot/settings.json"}, Key: "disableAllHooks", Off: "^true$"},
		{Files: []string{".claude/settings.local.json", ".claude/settings.json"}, Key: "disableAllHooks", Off: "^true$"},
	},
	impatient: true,
	notice:    contextNotice("additionalContext"),
	suffix:    ".hooks.json",
	values:    []settings.Value{{Key: "version", Value: 1, Shared: true}},

	hook: func(h engine.Hook, line string, _ bool) settings.Hook {
		return settings.Hook{Event: h.Event, Flat: true,
			Handler: settings.Handler{Type: "command", Bash: line, TimeoutSec: int(h.Timeout.Seconds())}}
	},

	// A plugin needs no trust. Copilot passes over a missing one in silence, but
	// does not start without the empty list of servers that lies in it.
	launch: func(t *Target, site Site) (Launch, error) {
		hooks, err := t.document()
		dir := filepath.Join(site.Dir, "plugin")
		servers := filepath.Join(dir, "no-servers.json")
		launch := Launch{
			Args: []string{"--additional-mcp-config=@" + servers, "--plugin-dir", dir},
			Files: []File{
				{servers, []byte(`{"mcpServers": {}}` + "\n")},
				{filepath.Join(dir, "hooks.json"), hooks},
				{filepath.Join(dir, "plugin.json"), []byte(`{"name": "perimeter", "hooks": "hooks.json"}` + "\n")},
			},
			Required: "Copilot skips project hooks in a folder that it does not trust",
		}
		if len(t.Remove) > 0 {
			launch.Args = append([]string{"--excluded-tools=" + strings.Join(t.Remove, ",")}, launch.Args...)
		}
		return launch, err
	},
}
