package gen

import (
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var cursor = Harness{
	Name:    "cursor",
	program: "cursor-agent",
	Local:   ".cursor/hooks.json",
	Tracked: ".cursor/hooks.json",
	User: &UserFile{
		Path: ".cursor/hooks.json",
		// The user's hooks run in ~/.cursor. The workspace is in a variable and in the payload.
		read:  `payload=$(cat); `,
		start: `${CURSOR_PROJECT_DIR:-$(printf %s "$payload" | sed -n 's/.*"workspace_roots": *\[ *"\([^"]*\)".*/\1/p')}`,
		feed:  `printf %s "$payload" | `,
		pass:  `echo '{"permission":"allow"}'`,
	},
	notice: contextNotice("additional_context"),
	suffix: ".hooks.json",
	values: []settings.Value{{Key: "version", Value: 1, Shared: true}},

	hook: func(h engine.Hook, line string, closed bool) settings.Hook {
		return settings.Hook{Event: h.Event, Flat: true,
			Handler: settings.Handler{Command: line, Timeout: int(h.Timeout.Seconds()), FailClosed: closed, LoopLimit: h.LoopLimit}}
	},

	launch: func(_ *Target, site Site) (Launch, error) {
		if !site.Local {
			return Launch{}, nil // the user's own hooks need no trust
		}
		return Launch{Args: []string{"--trust"}, Required: "Cursor skips project hooks in a folder that it does not trust"}, nil
	},
}
