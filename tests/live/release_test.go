//go:build live

package live

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// TestRelease installs perimeter both ways that the README gives, deletes the
// source, and guards a repository with and without Go on PATH.
func TestRelease(t *testing.T) {
	t.Parallel()
	source, err := filepath.Abs("../..")
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.Command("bash", "-euxo", "pipefail", "-c", releaseScript)
	cmd.Dir = t.TempDir()
	cmd.Env = append(os.Environ(), "SOURCE="+source, "TARGET="+runtime.GOOS+"/"+runtime.GOARCH)
	if out, err := cmd.CombinedOutput(); err != nil || strings.Count(string(out), "\nguarded\n") != 4 {
		t.Fatalf("%v\n%s", err, out)
	}
}

const releaseScript = `
export GOCACHE=$(go env GOCACHE) GOMODCACHE=$(go env GOMODCACHE) HOME=$PWD/home
mkdir home origin archive without-go
git config --global user.name test; git config --global user.email test@example.com

tar -C "$SOURCE" --exclude .git --exclude .tools --exclude dist -c . | tar -C origin -x
git -C origin init -q; git -C origin add .; git -C origin commit -qm all
git clone -q "file://$PWD/origin" clone
(cd clone; GOBIN=$OLDPWD/cloned go install ./cmd/perimeter)
clone/scripts/release v0.0.1 dist "$TARGET"
tar -C archive -xzf dist/*.tar.gz
rm -rf origin clone
archive/perimeter --version | grep v0.0.1

ln -s "$(command -v git)" "$(command -v sh)" without-go
top=$PWD
for from in archive cloned; do
	for path in "$top/without-go" "$PATH"; do
		repo=$(mktemp -d "$top/repo.XXXX"); cd "$repo"; git init -q
		perimeter() { PERIMETER_HOME=$repo.home PATH=$path "$top/$from/perimeter" "$@"; }
		perimeter init
		perimeter generate
		perimeter install --harness claude --profile worker --root .
		perimeter doctor --root .
		echo guarded
	done
done
`
