package gen

import (
	"path/filepath"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var claude = Harness{
	Name:    "claude",
	Local:   ".claude/settings.local.json",
	Tracked: ".claude/settings.json",
	Switches: []Switch{
		{Files: claudeManaged, Key: "disableAllHooks", Off: true},
		{Files: claudeManaged, Key: "allowManagedHooksOnly", Off: true},
		{Files: claudeFiles, Key: "disableAllHooks", Off: true, Pinned: true},
		{Files: claudeFiles, Key: "env.CLAUDE_CODE_SIMPLE", Off: "1", Pinned: true},
		{Files: claudeFiles, Key: "env.CLAUDE_CODE_SAFE_MODE", Off: "1", Pinned: true},
	},
	offVars:    []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"},
	notice:     systemNotice,
	synonyms:   []string{"Agent", "Task"},
	suffix:     ".settings.local.json",
	projectDir: "CLAUDE_PROJECT_DIR",

	hook: func(h engine.Hook, line string, closed bool) settings.Hook {
		hook := blocking(h, line, closed)
		hook.Handler.AsyncRewake = h.Async
		if h.Gate {
			hook.Matcher = ".*"
		}
		return hook
	},

	flaw: func(doc *settings.Document) string {
		var hooks map[string][]struct {
			Matcher string
			Hooks   []struct {
				Command string
				Timeout float64
			}
		}
		if doc.Get("hooks", new(any)) && !doc.Get("hooks", &hooks) {
			return "a hook has a value of the wrong type"
		}
		return ""
	},

	// Removals stay out of an installed project file, because Claude applies a
	// main checkout's in all of its worktrees.
	standalone: func(t *Target, f *settings.Fragment) {
		if len(t.Remove) > 0 {
			f.Values = append(f.Values, settings.Value{Key: "permissions.deny", Value: t.Remove})
		}
	},

	// Claude reads --settings once, ranks it above every file that the agent
	// can reach, and runs a hook that is also in the project file only once.
	launch: func(t *Target, site Site) (Launch, error) {
		data, err := t.document(claudePins...)
		file := filepath.Join(site.Dir, "settings.json")
		launch := Launch{Args: []string{"--settings", file}, Files: []File{{file, data}}}
		if len(t.Remove) > 0 {
			launch.Required = "only they take the removed tools out of the model's schema"
		}
		return launch, err
	},
}

var (
	claudeManaged = []string{"/etc/claude-code/managed-settings.json", "/Library/Application Support/ClaudeCode/managed-settings.json"}
	claudeFiles   = []string{
		".claude/settings.local.json", "$main/.claude/settings.local.json", ".claude/settings.json",
		"${CLAUDE_CONFIG_DIR:-~/.claude}/settings.json",
	}
)

// claudePins hold each setting that would turn hooks off or get around them.
var claudePins = []settings.Value{
	{Key: "disableAllHooks", Value: false},
	{Key: "disableSkillShellExecution", Value: true},
	{Key: "env.CLAUDE_CODE_SIMPLE", Value: "0"},
	{Key: "env.CLAUDE_CODE_SAFE_MODE", Value: "0"},
	{Key: "env.CLAUDE_CODE_SHELL_PREFIX", Value: ""},
}
