package gen

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/tailscale/hujson"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"github.com/perimeter/perimeter/internal/engine/rules"
)

const opencodePlugin = "perimeter.local.js"

var opencode = Harness{
	Name:    "opencode",
	Local:   ".opencode/plugins/" + opencodePlugin,
	Tracked: ".opencode/plugins/perimeter.js",
	Litter:  []string{".opencode/node_modules", ".opencode/package.json", ".opencode/package-lock.json", ".opencode/bun.lock", ".opencode/.gitignore"},
	suffix:  ".js",
	latches: opencodeLatches,
	offVars: []string{"OPENCODE_PURE"},
	adapter: "opencode.ts",

	// OpenCode loads a project's plugin once if the config has its exact URL.
	launch: func(t *Target, site Site) (launch Launch, err error) {
		plugin := filepath.Join(site.Root, t.Harness.Local)
		if strings.ContainsAny(plugin, `?\`) {
			site.Local, launch.Required = false, opencodeUnloadable
		}
		if !site.Local {
			if plugin = filepath.Join(site.Dir, opencodePlugin); strings.ContainsAny(plugin, `?\`) {
				return launch, errors.New(opencodeUnloadable + "; set PERIMETER_HOME to another")
			}
			bundle, err := t.Bundle()
			if err != nil {
				return launch, err
			}
			launch.Files = []File{{plugin, bundle}}
		}
		var denied []string
		if t.Profile.OnError == rules.Deny {
			denied = opencodeLatches
			launch.Required = cmp.Or(launch.Required, "without them OpenCode runs on in silence if the plugin fails to load")
		}
		config, err := opencodeConfig(site.Getenv(opencodeVar), "file://"+escapePath(plugin), denied)
		if err != nil {
			return launch, fmt.Errorf("cannot merge with %s: %w", opencodeVar, err)
		}
		launch.Env = map[string]string{opencodeVar: config}
		return launch, nil
	},
}

const (
	opencodeVar        = "OPENCODE_CONFIG_CONTENT"
	opencodeUnloadable = `OpenCode loads no plugin from a path with ? or \`
)

// opencodeLatches end in two stars, which mean what one does. The plugin deletes
// these keys, so they must not be any that a user would write.
var opencodeLatches = []string{"bash**", "edit**", "task**", "read**", "grep**", "glob**"}

// opencodeConfig adds a plugin and denied permissions to the caller's config.
// It edits the text, because the order of permissions decides between them.
func opencodeConfig(callers, plugin string, denied []string) (string, error) {
	standard, err := hujson.Minimize([]byte(cmp.Or(strings.TrimSpace(callers), "{}")))
	if err != nil {
		return "", err
	}
	config := string(standard)
	if !gjson.Parse(config).IsObject() {
		return "", errors.New("it is not a JSON object")
	}
	apply := func(edited string, editErr error) { config, err = edited, errors.Join(err, editErr) }

	var plugins []string
	for _, entry := range gjson.Get(config, "plugin").Array() {
		if path.Base(entry.String()) != opencodePlugin {
			plugins = append(plugins, entry.Raw)
			continue
		}
		// The caller is itself a guarded agent, whose guard is not for this one.
		for _, latch := range opencodeLatches {
			apply(sjson.Delete(config, "permission."+gjson.Escape(latch)))
		}
	}
	apply(sjson.SetRaw(config, "plugin", "["+strings.Join(append(plugins, compactJSON(plugin)), ",")+"]"))

	if all := gjson.Get(config, "permission"); all.Type == gjson.String && len(denied) > 0 {
		apply(sjson.SetRaw(config, "permission", `{"*":`+all.Raw+"}"))
	}
	for _, name := range denied {
		key := "permission." + gjson.Escape(name)
		apply(sjson.Delete(config, key)) // the last rule that matches wins
		apply(sjson.Set(config, key, "deny"))
	}
	return config, err
}

// escapePath spells a path as JavaScript's pathToFileURL does, which differs from
// net/url in the punctuation that it leaves alone.
func escapePath(path string) string {
	var url strings.Builder
	for _, c := range []byte(path) {
		if c <= ' ' || c >= '~' || strings.IndexByte("\"#%<>?[\\]^`{|}", c) >= 0 {
			fmt.Fprintf(&url, "%%%02X", c)
		} else {
			url.WriteByte(c)
		}
	}
	return url.String()
}
