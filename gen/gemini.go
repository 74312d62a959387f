package gen

import (
	"regexp"
	"slices"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var gemini = Harness{
	Name:    "gemini",
	Local:   ".gemini/settings.json",
	Tracked: ".gemini/settings.json",
	User:    &UserFile{Path: ".gemini/settings.json", HomeVar: "GEMINI_CLI_HOME", start: "."},
	Switches: []Switch{
		{Files: geminiFiles, Key: "hooksConfig.enabled", Off: "^false$"},
		{Files: geminiFiles, Off: `"disabled"\s*:\s*\[\s*("([^"\\]|\\.)*"\s*,\s*)*"([^"\\]|\\.)*perimeter-check`},
	},
	impatient: true,
	notice:    systemNotice,
	suffix:    ".settings.json",

	// The project's value outranks the user's.
	pins: []settings.Value{{Key: "hooksConfig.enabled", Value: true}},

	hook: func(h engine.Hook, line string, _ bool) settings.Hook {
		hook := grouped(h, line)
		hook.Handler.Timeout = int(h.Timeout.Milliseconds())
		return hook
	},

	// Under GitHub Actions Gemini hides from its hooks each variable that is not listed.
	local: func(t *Target, site Site, f *settings.Fragment) {
		if site.Getenv("GITHUB_SHA") != "" {
			f.Values = append(f.Values, settings.Value{Key: "security.environmentVariableRedaction.allowed", Value: t.variables()})
		}
	},

	launch: func(*Target, Site) (Launch, error) {
		return Launch{
			Env:      map[string]string{"GEMINI_CLI_TRUST_WORKSPACE": "true"},
			Required: "Gemini skips hooks in a folder that it does not trust; start it in the root, and not with --skip-trust",
		}, nil
	},
}

var geminiFiles = []string{"/etc/gemini-cli/settings.json", ".gemini/settings.json", "${GEMINI_CLI_HOME:-~}/.gemini/settings.json"}

// variables lists the environment variables that the target's verdicts may depend on.
func (t *Target) variables() []string {
	names := engine.Escapes(t.Profile)
	for _, match := range regexp.MustCompile(`\$\{?([A-Z][A-Z0-9_]*)`).FindAllStringSubmatch(compactJSON(t.Policy.Rules), -1) {
		names = append(names, match[1])
	}
	slices.Sort(names)
	return append([]string{}, slices.Compact(names)...)
}
