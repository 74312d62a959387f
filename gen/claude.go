package gen

import (
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var claude = Harness{
	Name:    "claude",
	Local:   ".claude/settings.local.json",
	Tracked: ".claude/settings.json",
	Switches: []Switch{
		{Files: claudeManaged, Key: "disableAllHooks", Off: "^true$"},
		{Files: claudeManaged, Key: "allowManagedHooksOnly", Off: "^true$"},
		{Files: claudeFiles, Key: "disableAllHooks", Off: "^true$", Pinned: true},
		{Files: claudeFiles, Key: "env.CLAUDE_CODE_SIMPLE", Off: claudeTruthy, Pinned: true},
		{Files: claudeFiles, Key: "env.CLAUDE_CODE_SAFE_MODE", Off: claudeTruthy, Pinned: true},
	},
	offVars:    []string{"CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"},
	notice:     systemNotice,
	flaw:       claudeFlaw,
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

// claudeTruthy is each value that Claude takes for a variable that is set.
const claudeTruthy = `(?i)^"?(1|true|yes|on)"?$`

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

// claudeFlaw finds the common mistakes for which Claude drops a whole file. Of
// hooks, those are the ones in an event that can deny; others only lose their entry.
func claudeFlaw(doc *settings.Document) string {
	type group struct {
		Matcher string `json:"matcher"`
		Hooks   []struct {
			Type    string  `json:"type"`
			Command string  `json:"command"`
			Timeout float64 `json:"timeout"`
		} `json:"hooks"`
	}
	var file struct {
		Model       string         `json:"model"`
		Env         map[string]any `json:"env"`
		Permissions struct {
			Allow       []any    `json:"allow"`
			Ask         []any    `json:"ask"`
			Deny        []any    `json:"deny"`
			Directories []string `json:"additionalDirectories"`
		} `json:"permissions"`
		Hooks struct{ PreToolUse, PermissionRequest []group } `json:"hooks"`
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](doc.Decode(&file)); ok {
		return wrong.Field + " has a value of the wrong type"
	}
	for _, g := range slices.Concat(file.Hooks.PreToolUse, file.Hooks.PermissionRequest) {
		if g.Hooks == nil {
			return `a hook entry has no "hooks" list`
		}
		for _, h := range g.Hooks {
			if h.Type == "" || h.Type == "command" && h.Command == "" {
				return `a hook has no "type" or no "command"`
			}
		}
	}
	return ""
}
