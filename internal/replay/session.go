package replay

import (
	"path"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// session follows one transcript, to give each call its directories.
type session struct {
	source    *Source
	dir, root string
	made      map[string]bool // the ids of calls that a later record may repeat
}

// place completes a record's call, and reports whether it is a new one.
func (s *session) place(r *record, rootOf func(dir string) string) bool {
	if path.IsAbs(r.sessionDir) && (r.sessionDir != s.dir || r.starts) {
		s.dir = r.sessionDir
		// A cd within the checkout does not change which one is guarded.
		if r.starts || s.root == "" || !strings.HasPrefix(s.dir+"/", s.root+"/") {
			s.root = rootOf(s.dir)
		}
	}
	if r.Tool == "" || r.repeats && s.made[r.id] {
		return false
	}
	if r.id != "" && !r.repeats {
		const mostRemembered = 1 << 15
		if s.made == nil || len(s.made) == mostRemembered {
			s.made = map[string]bool{}
		}
		s.made[strings.Clone(r.id)] = true
	}
	if s.dir == "" { // nothing was recorded
		s.dir = rootOf(".")
		s.root = s.dir
	}
	r.Root, r.Dir = s.root, shell.Join(s.dir, r.Dir)
	return true
}
