package tests

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"
)

// TestSupervision runs the hooks of the shipped policy on the harnesses'
// recorded payloads, in a home whose scripts stand in for firstmate's.
func TestSupervision(t *testing.T) {
	params := scriptParams(t, "supervision")
	setup := params.Setup
	params.Setup = func(env *testscript.Env) error {
		archive, err := txtar.ParseFile(filepath.Join(repo, "tests", "supervision", "home.archive"))
		if err != nil {
			return err
		}
		env.Cd = filepath.Join(env.WorkDir, "it's home")
		for _, file := range archive.Files {
			path := filepath.Join(env.Cd, file.Name)
			if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
				return err
			}
			if err := os.WriteFile(path, file.Data, 0o755); err != nil {
				return err
			}
		}
		if err := os.Symlink(filepath.Join(repo, "perimeter.yaml"), filepath.Join(env.Cd, "perimeter.yaml")); err != nil {
			return err
		}
		return setup(env)
	}
	testscript.Run(t, params)
}
