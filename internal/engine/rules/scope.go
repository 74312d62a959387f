package rules

import (
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// inScope reports whether the scope can be confirmed.
func (t *trial) inScope(scope *Scope) bool {
	if scope == nil || t.isBlank() {
		return true
	}
	return !slices.ContainsFunc(scope.Has, func(template string) bool { return !t.exists(template) }) &&
		(scope.Checkout == "" || scope.Checkout == t.checkoutKind()) &&
		(scope.Marker == "" || t.isMarked(scope.Marker)) &&
		(len(scope.Any) == 0 || slices.ContainsFunc(scope.Any, func(one Scope) bool { return t.inScope(&one) }))
}

func (t *trial) isBlank() bool {
	_, blank := t.World.(shell.Blank)
	return blank
}

// exists looks for a path, which must be a directory if it ends in a slash.
func (t *trial) exists(template string) bool {
	name := t.locate(template)
	if name == "" {
		return false
	}
	if strings.HasSuffix(template, "/") {
		name += "/."
	}
	_, err := t.World.Lstat(name)
	return err == nil
}

func (t *trial) checkoutKind() string {
	switch top := shell.Checkout(t.World, t.resolve(t.locate("."))); {
	case top == "":
		return ""
	case shell.CommonDir(t.World, top) == "":
		return "plain"
	}
	return "linked"
}

// A marker holds a name, so a larger file is something else.
const maxMarker = 1 << 20

func (t *trial) isMarked(template string) bool {
	name := t.locate(template)
	if info, err := t.World.Lstat(name); err != nil || !info.Mode().IsRegular() || info.Size() > maxMarker {
		return false
	}
	data, _ := t.World.ReadFile(name)
	line, _, _ := strings.Cut(strings.TrimPrefix(string(data), "\ufeff"), "\n")
	id := strings.Join(strings.Fields(line), "")
	return id != "" && strings.Trim(id, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-") == ""
}
