package gen

import (
	"os"
	"path/filepath"
	"slices"
)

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
		// Our own file must not raise a trust prompt that nobody is there to answer.
		if site.Local && !hasPiResources(site.Root, filepath.Base(t.Harness.Local)) {
			launch.Args = append(launch.Args, "--no-approve")
		}
		return launch, err
	},
}

// hasPiResources reports whether Pi would ask for trust without our extension.
func hasPiResources(root, ours string) bool {
	holdsMoreThan := func(dir, name string) bool {
		entries, _ := os.ReadDir(filepath.Join(root, dir))
		return slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() != name })
	}
	return holdsMoreThan(".pi", "extensions") || holdsMoreThan(".pi/extensions", ours) || holdsMoreThan(".agents/skills", "")
}
