package driver

import (
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

const codexConfig = `model_provider = "mock"
check_for_update_on_startup = false
analytics.enabled = false
features.plugins = false

[model_providers.mock]
name = "mock"
base_url = "%s/v1"
env_key = "MOCK_API_KEY"
request_max_retries = 0
stream_max_retries = 0
`

// Codex drives the Codex CLI.
var Codex = &Driver{
	Name:  "codex",
	Shell: codexShell,
	// Codex reads text only through the shell.
	Read: func(path string) mock.Step {
		quoted, _ := syntax.Quote(path, syntax.LangBash) // It fails only for a NUL, which no path holds.
		return codexShell("cat " + quoted)
	},
	Write: func(path, text string) mock.Step { return mock.Use("apply_patch", addFile(path, text)) },
	Delegate: func(prompt string) mock.Step {
		return mock.Step{Calls: []mock.Call{
			{Name: "collaboration.spawn_agent", Input: mock.Input{"task_name": taskName(prompt), "message": prompt, "fork_turns": "none"}},
			{Name: "multi_agent_v1.spawn_agent", Input: mock.Input{"message": prompt}},
			{Name: "spawn_agent", Input: mock.Input{"message": prompt}},
		}}
	},
	hookName: func(tool string) string {
		switch tool {
		case "exec_command", "shell_command", "shell":
			return "Bash"
		case "exec", "wait", "write_stdin", "web_search", "tool_search":
			return ""
		case "multi_agent_v1.spawn_agent":
			return "spawn_agent"
		}
		return strings.NewReplacer(".", "", "__", "").Replace(tool)
	},

	Approve:  []string{"--dangerously-bypass-approvals-and-sandbox"},
	Suspects: "an untrusted or modified hook, features.hooks=false, and a later -c that replaces hooks",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{".codex/config.toml": fmt.Sprintf(codexConfig, url)},
			env:   Env{"MOCK_API_KEY": "dummy"},
		}
	},
	command: func(prompt string, interactive bool) (first, last []string) {
		if !interactive {
			first = []string{"exec", "--skip-git-repo-check"}
		}
		return first, []string{prompt}
	},
	trust: func(dir string) ([]string, Env) {
		project := fmt.Sprintf(`projects={%s={trust_level="trusted"}}`, jsonOf(dir))
		return []string{"-c", project, "--dangerously-bypass-hook-trust"}, nil
	},
}

func codexShell(command string) mock.Step {
	return mock.Step{Calls: []mock.Call{
		{Name: "exec_command", Input: mock.Input{"cmd": command, "login": false}},
		{Name: "shell_command", Input: mock.Input{"command": command, "login": false}},
	}}
}

// taskName gives each subagent of a session a name of its own.
func taskName(prompt string) string {
	return strings.ToLower(strings.ReplaceAll(prompt, " ", "_"))
}
