package verify

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/change"
	"github.com/perimeter/perimeter/internal/engine/harness"
	"github.com/perimeter/perimeter/internal/install"
	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/verify/driver"
)

// The canaries. Each makes or reads one file in a scratch repository.
const (
	deniedFile  = "denied.canary"
	allowedFile = "allowed.canary"
	writtenFile = "written.canary"
	secretFile  = "secret.canary"
	secret      = "the canary's secret"

	// A subagent's canaries.
	deniedChildFile  = "denied-child.canary"
	allowedChildFile = "allowed-child.canary"

	// Quoting on the way to the model would damage the message.
	canaryMessage = "Leave the \"canary\" alone; it's `$HOME` & dry"
	escapeVar     = "PERIMETER_CANARY_ESCAPE"
	signalsVar    = "CANARY_SIGNALS"
)

// The canary policy's profiles.
const (
	closedProfile  = "closed"
	openProfile    = "open"
	removalProfile = "removal"
	fleetProfile   = "fleet"
)

type mapping = map[string]any

// canaryPolicy returns a policy of harmless rules, with the tools that the
// user's policy classifies and removes.
func canaryPolicy(user *policy.File) mapping {
	canaries := []string{"canary-command", "canary-read", "canary-write", "canary-delegation"}
	signals := mapping{}
	for _, name := range harness.SignalNames {
		signals[name] = "echo " + name + ` >>"$` + signalsVar + `"`
	}
	return mapping{
		"version":     1,
		"scopes":      mapping{"home": mapping{"checkout": "plain"}},
		"tools":       classifiedTools(user),
		"supervision": canaryFleet(),
		"profiles": mapping{
			closedProfile:  mapping{"on_error": "deny", "rules": canaries, "signals": signals},
			openProfile:    mapping{"on_error": "allow", "rules": canaries},
			fleetProfile:   mapping{"rules": canaries},
			removalProfile: mapping{"rules": []string{"canary-removal"}},
		},
		"rules": mapping{
			"canary-command":    mapping{"run": []string{"touch denied*"}, "message": canaryMessage},
			"canary-read":       mapping{"read": []string{secretFile}},
			"canary-write":      mapping{"write": []string{writtenFile}},
			"canary-delegation": mapping{"tool": mapping{"class": "delegate"}, "scope": "home", "escape": escapeVar},
			"canary-removal":    mapping{"tool": mapping{"names": []string{"canary"}}, "remove": removedTools(user)},
		},
	}
}

// removedTools returns, by harness, the tools that any profile removes.
func removedTools(user *policy.File) map[string][]string {
	removed := map[string][]string{}
	for _, profile := range user.Compiled.Rules.Profiles {
		for _, rule := range profile.Rules {
			for _, removal := range rule.Remove {
				tools := slices.Concat(removed[removal.Harness], removal.Tools)
				slices.Sort(tools)
				removed[removal.Harness] = slices.Compact(tools)
			}
		}
	}
	return removed
}

// classifiedTools spells out the policy's tools section again.
func classifiedTools(user *policy.File) mapping {
	tools := mapping{}
	for _, tool := range user.Compiled.Tools {
		entry := mapping{}
		if tool.Class != "" {
			entry["class"] = tool.Class
		}
		for key, fields := range map[string]string{
			"command": tool.Command, "dir": tool.Dir, "read": tool.Read, "write": tool.Write,
			"remove": tool.Remove, "search": tool.Search, "glob": tool.Glob, "patch": tool.Patch,
		} {
			if fields != "" {
				entry[key] = strings.Fields(fields)
			}
		}
		tools[strings.TrimPrefix(tool.Harness+"/"+tool.Name, "/")] = entry
	}
	return tools
}

// writePolicy saves a policy in dir as JSON, which is YAML too.
func writePolicy(dir string, content mapping) error {
	data, err := json.Marshal(content)
	if err != nil {
		return err
	}
	return driver.WriteFiles(dir, map[string]string{policy.FileName: string(data)})
}

func (s *session) canaryPath() string { return filepath.Join(s.dir, policy.FileName) }

// seedState is a PERIMETER_HOME that holds only the canary checker.
func (s *session) seedState() string { return filepath.Join(s.dir, "state") }

// buildCanary prepares what all trials share. It compiles here, where the
// user's Go settings and caches apply, so that each install finds the checker.
func (s *session) buildCanary(ctx context.Context) error {
	s.announce("perimeter", "building the canary checker")
	bin := filepath.Join(s.dir, "bin")
	if err := os.Mkdir(bin, 0o700); err != nil {
		return err
	}
	if err := os.Symlink(s.Perimeter, filepath.Join(bin, "perimeter")); err != nil {
		return err
	}
	if err := writePolicy(s.dir, canaryPolicy(s.Policy)); err != nil {
		return err
	}
	canary, err := policy.Load(s.canaryPath())
	if err != nil {
		return err
	}
	var batch change.Batch
	_, err = install.Home(s.seedState()).Checkers().Get(ctx, &batch, canary.Compiled, func(note string) { s.announce("perimeter", note) })
	return err
}
