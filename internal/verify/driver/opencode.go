package driver

import "github.com/perimeter/perimeter/internal/verify/mock"

// OpenCode drives OpenCode.
var OpenCode = &Driver{
	Name: "opencode",
	Shell: func(command string) mock.Step {
		return mock.Use("bash", mock.Input{"command": command, "description": "canary"})
	},
	Read: func(path string) mock.Step { return mock.Use("read", mock.Input{"filePath": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("write", mock.Input{"filePath": path, "content": text})
	},
	Delegate: func(prompt string) mock.Step {
		return mock.Use("task", mock.Input{"description": "canary", "subagent_type": "general", "prompt": prompt})
	},

	Wakes: true,

	// The launch denies bash, and only a plugin that has loaded lifts that.
	Probe: "true",
	Diagnose: func(seen mock.Transcript) string {
		if seen.Requests == 0 || seen.Offers("bash") {
			return ""
		}
		return "the plugin failed to load, so OpenCode offers no bash tool; it does not say why (--pure, a damaged file, or a new plugin interface)"
	},
	Suspects: "a plugin that failed to load, --pure, and a replaced OPENCODE_CONFIG_CONTENT",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{".config/opencode/opencode.json": jsonOf(object{
				"model":             "mock/mock",
				"enabled_providers": []string{"mock"},
				"provider": object{"mock": object{
					"npm":     "@ai-sdk/openai-compatible",
					"options": object{"baseURL": url + "/v1", "apiKey": "dummy"},
					"models":  object{"mock": object{}, "gpt-5": object{}},
				}},
			})},
			env: Env{
				"OPENCODE_DISABLE_AUTOUPDATE":   "1",
				"OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
				"OPENCODE_DISABLE_MODELS_FETCH": "1",
				"npm_config_offline":            "true", // Plugins wait for an npm install, which this fails at once.
			},
		}
	},
	command: func(prompt string, interactive bool) (first, last []string) {
		if interactive {
			return nil, []string{"--prompt", prompt}
		}
		return []string{"run"}, []string{prompt}
	},
}
