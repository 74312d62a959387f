package replay

import (
	"hash/maphash"
	"path"
	"strings"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// session follows one transcript, to give each call its directories.
type session struct {
	source    *Source
	dir, root string
	forked    bool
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
	s.forked = s.forked || r.starts && r.forked
	r.forked = r.forked || s.forked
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

// history tells the calls that a fork copied from those that it made. It holds,
// for each recent call, whether it was first met in a fork.
type history map[uint64]bool

var historySeed = maphash.MakeSeed()

// isCopy notes a call, and reports whether a parent or a fork has had it too.
func (h history) isCopy(r *record) bool {
	if r.id == "" {
		return false
	}
	key := maphash.Comparable(historySeed, [...]string{r.id, r.Tool, r.Input})
	if inFork, met := h[key]; met {
		return inFork || r.forked
	}
	if len(h) == 1<<18 {
		clear(h)
	}
	h[key] = r.forked
	return false
}
