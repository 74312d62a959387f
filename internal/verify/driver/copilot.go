package driver

import "github.com/perimeter/perimeter/internal/verify/mock"

// Copilot drives the GitHub Copilot CLI.
var Copilot = &Driver{
	Name: "copilot",
	Shell: func(command string) mock.Step {
		return mock.Use("bash", mock.Input{"command": command, "description": "canary"})
	},
	Read: func(path string) mock.Step { return mock.Use("view", mock.Input{"path": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("create", mock.Input{"path": path, "file_text": text})
	},
	Delegate: func(prompt string) mock.Step {
		return mock.Use("task", mock.Input{"description": "canary", "name": "canary", "prompt": prompt, "agent_type": "general-purpose"})
	},

	Approve:  []string{"--allow-all"},
	Suspects: "an untrusted folder, and disableAllHooks in its own or Claude's project settings",

	setup: func(url string) setup {
		return setup{env: Env{
			"COPILOT_AUTO_UPDATE":       "false",
			"COPILOT_MODEL":             "mock",
			"COPILOT_OFFLINE":           "true",
			"COPILOT_PROVIDER_API_KEY":  "dummy",
			"COPILOT_PROVIDER_BASE_URL": url + "/v1",
		}}
	},
	command: promptFlags("-p", "-i"),
	trust:   func(string) ([]string, Env) { return nil, Env{"COPILOT_ALLOW_ALL": "true"} },
}
