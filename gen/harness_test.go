package gen

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/settings"
)

func TestEveryHarnessHasAnEmitter(t *testing.T) {
	for _, name := range harness.Names {
		if _, err := FindHarness(name); err != nil {
			t.Error(err)
		}
	}
}

// The digest is the one that Codex 0.177.4 gives.
func TestCodexHash(t *testing.T) {
	hook := settings.Hook{Event: "PreToolUse", Handler: settings.Handler{Command: "echo NO >&2; exit 2", Timeout: 10, OnFailure: "block"}}
	if got, want := codexHash(hook), "sha256:ea33799831719e44f8a7e5eb3d9180d1894101a9fb7d536c8f2f5feb623c509e"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestOpenCodeConfig(t *testing.T) {
	const ours = `"file:///new/perimeter.local.js"`
	for callers, want := range map[string]string{
		"":                        `{"plugin":[` + ours + `],"permission":{"bash**":"deny"}}`,
		`{"permission": "allow"}`: `{"permission":{"*":"allow","bash**":"deny"},"plugin":[` + ours + `]}`,
		`{"permission": {"bash**": "ask", "*": "allow"}, /* kept in order */ "plugin": [["p", {}]],}`: `{"permission":{"*":"allow","bash**":"deny"},"plugin":[["p",{}],` + ours + `]}`,
		`{"plugin": ["file:///old/perimeter.local.js"], "permission": {"read**": "deny"}}`:            `{"plugin":[` + ours + `],"permission":{"bash**":"deny"}}`,
		"[]": "",
		"{":  "",
	} {
		got, err := opencodeConfig(callers, strings.Trim(ours, `"`), []string{"bash**"})
		if got != want || (err != nil) != (want == "") {
			t.Errorf("%s: got %s, %v; want %s", callers, got, err, want)
		}
	}
}

func TestShellWordsSurviveAShell(t *testing.T) {
	variable := regexp.MustCompile(`\$[\w{]`)
	word := rapid.StringOf(rapid.RuneFrom([]rune("ab_ '\"\\$`{}()*?[]~#!;&|<>=\n\té")))
	rapid.Check(t, func(t *rapid.T) {
		words := append([]string{CheckerName, "--harness"}, rapid.SliceOfN(word, 1, 8).Draw(t, "words")...)
		line := ShellWords(words...)
		out, err := exec.Command("/bin/sh", "-c", `printf '%s\0' `+line).Output()
		if err != nil || string(out) != strings.Join(words, "\x00")+"\x00" || variable.MatchString(line) {
			t.Fatalf("%s gives %q, %v", line, out, err)
		}
		if calls := ShellCommands(line); len(calls) != 1 || !slices.Equal(calls[0], words) {
			t.Fatalf("%s is read back as %q", line, calls)
		}
	})
}
