// Package examples holds the examples that perimeter itself runs.
package examples

import (
	_ "embed" // for the files below
)

var (
	//go:embed fleet/perimeter.yaml
	policy string
	//go:embed fleet/bin/fleet
	fleet string
	//go:embed fleet/bin/branch
	branch string
)

// Fleet returns the files of a small fleet with a real watcher and queue.
func Fleet() map[string]string {
	return map[string]string{"perimeter.yaml": policy, "bin/fleet": fleet, "bin/branch": branch}
}
