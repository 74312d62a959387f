package policy_test

import (
	"errors"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/aymanbagabas/go-udiff"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/perimeter/perimeter/internal/policy"
	"github.com/perimeter/perimeter/internal/term"
)

var update = flag.Bool("update", false, "rewrite the expected messages")

// TestMistakes loads each NAME.yaml of an archive that is followed by a
// NAME.want, and compares the messages with that.
func TestMistakes(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txtar")
	if err != nil || len(paths) == 0 {
		t.Fatal("no archives", err)
	}
	for _, path := range paths {
		archive, err := txtar.ParseFile(path)
		if err != nil {
			t.Fatal(err)
		}
		read := func(name string) ([]byte, error) {
			if i := slices.IndexFunc(archive.Files, func(f txtar.File) bool { return f.Name == name }); i >= 0 {
				return archive.Files[i].Data, nil
			}
			return nil, &fs.PathError{Op: "open", Path: name, Err: fs.ErrNotExist}
		}
		for i, want := range archive.Files {
			if !strings.HasSuffix(want.Name, ".want") {
				continue
			}
			input := archive.Files[i-1]
			_, err := policy.ParseWith(input.Name, input.Data, read)
			mistakes, ok := errors.AsType[policy.Diagnostics](err)
			if !ok {
				t.Errorf("%s: got %v, want mistakes", input.Name, err)
			}
			got := mistakes.Render(term.Palette{})
			archive.Files[i].Data = []byte(got)
			if diff := udiff.Unified(want.Name, "got", string(want.Data), got); diff != "" && !*update {
				t.Error(diff)
			}
		}
		if *update {
			if err := os.WriteFile(path, txtar.Format(archive), 0o644); err != nil {
				t.Fatal(err)
			}
		}
	}
}
