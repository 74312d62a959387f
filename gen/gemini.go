package gen

import (
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var gemini = Harness{
	Name:    "gemini",
	Local:   ".gemini/settings.json",
	Tracked: ".gemini/settings.json",
	User:    &UserFile{Path: ".gemini/settings.json", HomeVar: "GEMINI_CLI_HOME", start: "."},
	Switches: []Switch{{
		Files: []string{".gemini/settings.json", "~/.gemini/settings.json"},
		Key:   "hooksConfig.enabled", Off: false,
	}, {
		Files: []string{".gemini/settings.json", "~/.gemini/settings.json"},
		Text:  `"disabled"\s*:\s*\[\s*("([^"\\]|\\.)*"\s*,\s*)*"([^"\\]|\\.)*perimeter-check`,
	}},
	notice: systemNotice,
	suffix: ".settings.json",

	// The project's value outranks the user's.
	pins: []settings.Value{{Key: "hooksConfig.enabled", Value: true}},

	hook: func(h engine.Hook, line string, _ bool) settings.Hook {
		hook := grouped(h, line)
		hook.Handler.Timeout = int(h.Timeout.Milliseconds())
		return hook
	},

	launch: func(*Target, Site) (Launch, error) {
		return Launch{
			Env:      map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true"},
			Required: "Gemini skips hooks in a folder that it does not trust; start it in the root, and not with --skip-trust",
		}, nil
	},
}
