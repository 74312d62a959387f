package gen

import (
	"io/fs"
	"os"
	"slices"
	"strings"
)

// Site is where one install puts its files.
type Site struct {
	Root       string // the checkout
	Dir        string // a folder of the install's own, outside it
	Lasting    string // a Markdown file that outlasts both that folder and git clean
	Local      bool   // the harness's Local file may be written
	Unattended bool   // the install is for a task
	Getenv     func(string) string
}

// Launch is how to start a harness so that it is guarded.
type Launch struct {
	Args  []string
	Env   map[string]string
	Files []File // what Args and Env name outside the working tree
	// Link, if set, is the file that the harness's Local file must be a symlink to.
	Link string
	// Required says why a launch without Args and Env is not fully guarded.
	Required string
}

// Launch returns how to start the harness guarded.
func (t *Target) Launch(site Site) (Launch, error) {
	launch, err := t.Harness.launch(t, site)
	if launch.Env == nil {
		launch.Env = map[string]string{}
	}
	for _, name := range t.Harness.offVars {
		if value := site.Getenv(name); value != "" && value != "0" {
			launch.Env[name], launch.Required = "0", name+" in your environment turns hooks off"
		}
	}
	return launch, err
}

// raisesPrompt reports whether the harness's Local file is all that would make
// it ask for trust, of the files that match gated. Then the launch may answer,
// since that trusts nothing of the repository's.
func (site Site) raisesPrompt(h *Harness, gated ...string) bool {
	foreign := func(name string) bool { return !strings.HasPrefix(h.Local+"/", name+"/") }
	return site.Local && !slices.ContainsFunc(gated, func(pattern string) bool {
		names, _ := fs.Glob(os.DirFS(site.Root), pattern) // the patterns are valid
		return slices.ContainsFunc(names, foreign)
	})
}
