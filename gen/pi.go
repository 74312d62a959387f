package gen

import "path/filepath"

var pi = Harness{
	Name:    "pi",
	Local:   ".pi/extensions/perimeter.local.ts",
	Tracked: ".pi/extensions/perimeter.ts",
	suffix:  ".ts",
	adapter: "pi.ts",

	// Pi loads an extension once if the project's is a symlink to that of -e.
	launch: func(t *Target, site Site) (Launch, error) {
		bundle, err := t.Bundle()
		file := filepath.Join(site.Dir, "perimeter.ts")
		launch := Launch{
			Args: []string{"-e", file}, Files: []File{{file, bundle}}, Link: file,
			Required: "Pi skips project extensions in a folder that it does not trust",
		}
		if site.raisesPrompt(t.Harness, ".pi/*", ".pi/extensions/*", ".agents/skills/*") {
			launch.Args = append(launch.Args, "--no-approve")
		}
		return launch, err
	},
}
