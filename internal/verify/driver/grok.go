package driver

import (
	"fmt"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

// The features send requests of their own that look like the user's.
const grokConfig = `cli.auto_update = false
features = {session_recap = false, title_refresh = false, turn_summary = false}
models.default = "mock"

[model.mock]
model = "mock"
base_url = "%s/v1"
api_key = "dummy"
api_backend = "chat_completions"
context_window = 1000000
`

// Grok drives the Grok CLI.
var Grok = &Driver{
	Name: "grok",
	Shell: func(command string) mock.Step {
		return mock.Use("run_terminal_command", mock.Input{"command": command, "description": "canary"})
	},
	Read: func(path string) mock.Step { return mock.Use("read_file", mock.Input{"target_file": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("write", mock.Input{"file_path": path, "content": text})
	},
	Delegate: func(prompt string) mock.Step {
		return mock.Use("spawn_subagent", mock.Input{"prompt": prompt, "description": "canary", "background": false})
	},

	Wakes: true,
	Arm: func(command, _ string) mock.Step {
		// The notice of its end has only the description.
		return mock.Use("run_terminal_command", mock.Input{"command": command, "description": command, "background": true})
	},

	hookName: func(tool string) string {
		if tool == "use_tool" {
			return "server__tool" // Hooks see the MCP tool that it calls.
		}
		return tool
	},

	Approve:  []string{"--always-approve"},
	Suspects: "an untrusted folder, and allow_managed_hooks_only in its managed settings",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{".grok/config.toml": fmt.Sprintf(grokConfig, url)},
			env:   Env{"XAI_API_KEY": "dummy", "GROK_MODELS_BASE_URL": url + "/v1"},
		}
	},
	command: promptFlags("-p", ""),
	trust:   func(string) ([]string, Env) { return []string{"--trust"}, nil },
}
