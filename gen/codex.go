package gen

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/settings"
)

// Codex ignores a linked worktree's hooks, and skips any other project hook
// until a person trusts it. So an install registers by flags alone.
var codex = Harness{
	Name:     "codex",
	Tracked:  ".codex/hooks.json",
	Switches: []Switch{{Files: []string{"/etc/codex/requirements.toml"}, Off: managedHooksOnly}},
	notice:   systemNotice,
	markKey:  "description",
	suffix:   ".hooks.json",
	hook: func(h engine.Hook, line string, closed bool) settings.Hook {
		if h.Event == "SessionEnd" || h.Event == "Interrupt" {
			// Codex clamps theirs to this before it hashes, so a longer one is never trusted.
			h.Timeout = min(h.Timeout, 3*time.Second)
		}
		return blocking(h, line, closed)
	},

	flaw: func(doc *settings.Document) string {
		for _, key := range doc.Keys() {
			if key != "hooks" && key != "description" {
				return fmt.Sprintf("the key %q is unknown", key)
			}
		}
		return ""
	},

	untrusted: func(t *Target, read func(string) []byte) string {
		if bytes.Contains(read("${CODEX_HOME:-~/.codex}/config.toml"), []byte(codexHash(t.Fragment().Hooks[0]))) {
			return ""
		}
		return "Codex skips this hook until you trust it: start codex here and review its hooks"
	},

	launch: func(t *Target, _ Site) (Launch, error) {
		// Keystrokes sent to a terminal session reach no hook.
		args := []string{"--enable", "hooks", "--disable", "unified_exec_tty"}
		var trust []string
		for event, hooks := range settings.ByEvent(withPlainTwin(t.Fragment().Hooks)) {
			var groups []string
			for i, hook := range hooks {
				groups = append(groups, codexGroup(hook.Handler))
				trust = append(trust, fmt.Sprintf(`"/<session-flags>/config.toml:%s:%d:0"={enabled=true,trusted_hash="%s"}`,
					snake(event), i, codexHash(hook)))
			}
			args = append(args, "-c", fmt.Sprintf("hooks.%s=[%s]", event, strings.Join(groups, ",")))
		}
		args = append(args, "-c", "hooks.state={"+strings.Join(trust, ",")+"}")
		for _, setting := range codexRemovals(t.Remove) {
			args = append(args, "-c", setting)
		}
		return Launch{Args: args, Required: "Codex runs no project hook that a person has not trusted"}, nil
	},
}

// withPlainTwin repeats a gate that has onFailure without it. Older releases
// of Codex leave that key out of the digest, and so would skip the gate in
// silence; newer ones need it to block a call when the checker hangs.
func withPlainTwin(hooks []settings.Hook) []settings.Hook {
	twin := hooks[0]
	if twin.Handler.OnFailure == "" {
		return hooks
	}
	twin.Handler.OnFailure = ""
	return append(hooks, twin)
}

// codexGroup is a group of one handler in TOML, whose strings are JSON's.
func codexGroup(h settings.Handler) string {
	fields := fmt.Sprintf(`type="command",command=%s,timeout=%d`, compactJSON(h.Command), h.Timeout)
	if h.OnFailure != "" {
		fields += ",onFailure=" + compactJSON(h.OnFailure)
	}
	return "{hooks=[{" + fields + "}]}"
}

// codexHash is the digest by which Codex knows a trusted hook.
func codexHash(hook settings.Hook) string {
	handler := map[string]any{"type": "command", "command": hook.Handler.Command, "timeout": hook.Handler.Timeout, "async": false}
	if hook.Handler.OnFailure != "" {
		handler["onFailure"] = hook.Handler.OnFailure
	}
	identity := compactJSON(map[string]any{"event_name": snake(hook.Event), "hooks": []any{handler}})
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(identity)))
}

// codexRemovals returns the settings that hide tools. Codex has no general
// switch; a tool without one of its own is left to the hook.
func codexRemovals(tools []string) []string {
	var found []string
	for _, s := range []struct{ tool, setting string }{
		{"spawn_agent", "agents.enabled=false"},
		{"view_image", "features.view_image=false"},
		{"web_search", `web_search="disabled"`},
	} {
		if slices.ContainsFunc(tools, func(tool string) bool { return strings.HasSuffix(tool, s.tool) }) {
			found = append(found, s.setting)
		}
	}
	return found
}

var wordBreak = regexp.MustCompile(`([a-z])([A-Z])`)

// snake turns PreToolUse into pre_tool_use.
func snake(name string) string {
	return strings.ToLower(wordBreak.ReplaceAllString(name, "${1}_$2"))
}
