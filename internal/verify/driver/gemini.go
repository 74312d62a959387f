package driver

import "github.com/perimeter/perimeter/internal/verify/mock"

// Gemini drives the Gemini CLI.
var Gemini = &Driver{
	Name:  "gemini",
	Shell: func(command string) mock.Step { return mock.Use("run_shell_command", mock.Input{"command": command}) },
	Read:  func(path string) mock.Step { return mock.Use("read_file", mock.Input{"file_path": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("write_file", mock.Input{"file_path": path, "content": text})
	},
	Delegate: func(prompt string) mock.Step {
		return mock.Use("invoke_agent", mock.Input{"agent_name": "generalist", "prompt": prompt})
	},

	Approve:    []string{"--yolo"},
	NeedsTrust: true,
	Suspects:   "--skip-trust, and hooksConfig in its settings",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{".gemini/settings.json": jsonOf(object{
				"general":  object{"enableAutoUpdate": false, "enableAutoUpdateNotification": false},
				"privacy":  object{"usageStatisticsEnabled": false},
				"security": object{"auth": object{"selectedType": "gemini-api-key"}},
			})},
			env: Env{
				"GEMINI_API_KEY":         "dummy",
				"GEMINI_CLI_NO_RELAUNCH": "true",
				"GEMINI_MODEL":           "gemini-2.5-pro", // A fixed model skips the request that picks one.
				"GOOGLE_GEMINI_BASE_URL": url,
			},
		}
	},
	command: promptFlags("-p", "-i"),
	trust:   func(string) ([]string, Env) { return nil, Env{"GEMINI_CLI_TRUST_WORKSPACE": "true"} },
}
