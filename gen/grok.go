package gen

import (
	"fmt"
	"strings"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

var grok = Harness{
	Name:    "grok",
	Local:   ".grok/hooks/perimeter.local.json",
	Tracked: ".grok/hooks/perimeter.json",
	Switches: []Switch{
		{Files: []string{grokHome + "/disabled-hooks"}, Off: "perimeter"},
		{Files: []string{grokHome + "/managed_config.toml", grokHome + "/requirements.toml"}, Off: managedHooksOnly},
		{Files: []string{"/etc/grok/managed_config.toml", "/etc/grok/requirements.toml"}, Off: managedHooksOnly},
	},
	impatient: true,
	// Grok shows nothing of a session-start hook but its failure.
	notice: func(message string) string { return "{ " + echo(message) + " >&2; exit 1; }" },
	suffix: ".hooks.json",

	hook: func(h engine.Hook, line string, _ bool) settings.Hook { return grouped(h, line) },

	// An agent definition needs no trust, whereas --trust in a linked worktree
	// is saved for its main checkout.
	launch: func(t *Target, site Site) (Launch, error) {
		hooks := map[string][]any{}
		for _, hook := range t.Fragment().Hooks {
			hooks[hook.Event] = append(hooks[hook.Event], hook.Entry())
		}
		file := site.Lasting // Grok passes over a missing one in silence
		launch := Launch{
			Args:     []string{"--agent", file},
			Files:    []File{{file, fmt.Appendf(nil, grokAgent, compactJSON(hooks))}},
			Required: "Grok skips project hooks in a folder that it does not trust",
		}
		if site.Unattended && site.raisesPrompt(t.Harness, grokGated...) {
			launch.Env = map[string]string{"GROK_FOLDER_TRUST": "0"} // for this run alone
		}
		if len(t.Remove) > 0 {
			launch.Args = append(launch.Args, "--disallowed-tools", strings.Join(t.Remove, ","))
		}
		return launch, nil
	},
}

const grokHome = "${GROK_HOME:-~/.grok}"

// grokGated is what Grok loads only from a folder that it trusts.
var grokGated = []string{".grok/*", ".grok/hooks/*", ".claude*", ".cursor*", ".agents", ".mcp.json", ".lsp.json", ".envrc", "A[Gg][Ee][Nn][Tt]*.md", "C[Ll][Aa][Uu][Dd][Ee]*.md"}

const grokAgent = `---
name: perimeter
description: The default agent, guarded by perimeter.
hooks: %s
---
`
