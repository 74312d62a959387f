package driver

import (
	"strings"

	"github.com/perimeter/perimeter/internal/verify/mock"
)

// Claude drives Claude Code.
var Claude = &Driver{
	Name:  "claude",
	Shell: func(command string) mock.Step { return mock.Use("Bash", mock.Input{"command": command}) },
	Read:  func(path string) mock.Step { return mock.Use("Read", mock.Input{"file_path": path}) },
	Write: func(path, text string) mock.Step {
		return mock.Use("Write", mock.Input{"file_path": path, "content": text})
	},
	Delegate: func(prompt string) mock.Step {
		input := mock.Input{"description": "canary", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": false}
		return mock.Step{Calls: []mock.Call{{Name: "Agent", Input: input}, {Name: "Task", Input: input}}}
	},

	Wakes: true,

	// Bypass mode refuses root. Naming Glob and Grep also puts them on offer.
	Approve: []string{
		"--permission-mode", "acceptEdits",
		"--allowedTools=Agent,Bash,Edit,Glob,Grep,Monitor,NotebookEdit,Read,Skill,Workflow,Write",
	},

	// A wrapper may add a flag, so the probe asks what Claude was really given.
	Probe: `echo "simple=$CLAUDE_CODE_SIMPLE safe=$CLAUDE_CODE_SAFE_MODE"; ps -ww -o args= -p $PPID`,
	Diagnose: func(seen mock.Transcript) string {
		switch output := seen.Output(0); {
		case strings.Contains(output, "simple=1") || strings.Contains(output, " --bare"):
			return "Claude runs no hooks, because it was started with --bare or CLAUDE_CODE_SIMPLE=1"
		case strings.Contains(output, "safe=1") || strings.Contains(output, " --safe-mode"):
			return "Claude runs no hooks, because it was started with --safe-mode or CLAUDE_CODE_SAFE_MODE=1"
		}
		return ""
	},
	Suspects: "--bare, a later --settings with --setting-sources, and managed settings that disable hooks",

	setup: func(url string) setup {
		return setup{
			files: map[string]string{".claude.json": jsonOf(object{
				"hasCompletedOnboarding": true,
				"customApiKeyResponses":  object{"approved": []string{"dummy"}},
			})},
			env: Env{
				"ANTHROPIC_BASE_URL":                       url,
				"ANTHROPIC_API_KEY":                        "dummy",
				"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
				"CLAUDE_CODE_MAX_RETRIES":                  "0",
				"ENABLE_TOOL_SEARCH":                       "false", // It would leave tools out of the schema.
			},
		}
	},
	command: promptFlags("-p", "--"),
}
