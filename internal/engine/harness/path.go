package harness

import (
	"encoding/hex"
	"path/filepath"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// access is a path as the model typed it for a file tool. Several harnesses
// rewrite it after the hook has seen it.
type access struct {
	path, dir, tool string
	world           shell.World
}

// plain is the common treatment of a path: ~ is the home directory.
func (a access) plain() []string {
	if home := a.world.Getenv("HOME"); home != "" && (a.path == "~" || strings.HasPrefix(a.path, "~/")) {
		a.path = home + a.path[1:]
	}
	return a.literal()
}

// literal gives both readings of link/..: folded as text, and as the system
// would follow it.
func (a access) literal() []string {
	if strings.Contains(a.path, "/..") {
		return []string{filepath.Clean(a.path), a.path}
	}
	return []string{a.path}
}

func (a access) exists() bool {
	_, err := a.world.Lstat(join(a.dir, a.path))
	return err == nil
}

func join(dir, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(dir, path)
}

// fileURL returns the path that a file: URL names.
func fileURL(url string) (string, bool) {
	rest, ok := strings.CutPrefix(url, "file://")
	start := strings.IndexByte(rest, '/') // after the host
	if !ok || start < 0 {
		return "", false
	}
	if end := strings.IndexAny(rest[start:], "?#"); end >= 0 {
		rest = rest[:start+end]
	}
	return unescape(rest[start:]), true
}

// unescape decodes each %XX and leaves any other % alone. net/url would bring
// the initialisers of net/netip into every start of the checker.
func unescape(text string) string {
	parts := strings.Split(text, "%")
	for i, part := range parts[1:] {
		if b, err := hex.DecodeString(part[:min(2, len(part))]); err == nil && len(b) == 1 {
			parts[i+1] = string(b) + part[2:]
		} else {
			parts[i+1] = "%" + part
		}
	}
	return strings.Join(parts, "")
}
