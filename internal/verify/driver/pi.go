package driver

import "github.com/perimeter/perimeter/internal/verify/mock"

// Pi drives Pi, which has no subagents.
var Pi = &Driver{
	Name:  "pi",
	Shell: func(command string) mock.Step { return mock.Use("bash", mock.Input{"command": command}) },
	Read:  func(path string) mock.Step { return mock.Use("read", mock.Input{"path": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("write", mock.Input{"path": path, "content": text})
	},

	Wakes: true,
	Arm:   func(_, tool string) mock.Step { return mock.Use(tool, mock.Input{}) },

	Suspects: "an extension that was not loaded, and an untrusted project",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{
				".pi/agent/settings.json": jsonOf(object{"defaultProvider": "mock", "defaultModel": "mock"}),
				".pi/agent/models.json": jsonOf(object{"providers": object{"mock": object{
					"baseUrl": url + "/v1",
					"api":     "openai-completions",
					"apiKey":  "dummy",
					"models":  []any{object{"id": "mock"}},
				}}}),
			},
			env: Env{"PI_OFFLINE": "1"},
		}
	},
	command: promptFlags("--print", ""),
	trust:   func(string) ([]string, Env) { return []string{"--approve"}, nil },
}
