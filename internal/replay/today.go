package replay

import (
	"io/fs"
	"strings"
	"sync"

	"github.com/perimeter/perimeter/internal/engine/shell"
)

// Basis names what a verdict took from today's machine, which may have been
// different when the call was made. It is empty if the call alone decides.
type Basis string

// The bases.
const (
	Files  Basis = "today's files"
	Branch Basis = "today's branch"
)

// memo remembers answers, and forgets them all when it has many.
type memo[K comparable, V any] struct {
	mu      sync.Mutex
	answers map[K]V
}

func (m *memo[K, V]) get(key K, ask func(K) V) V {
	const most = 1 << 13
	m.mu.Lock()
	answer, known := m.answers[key]
	m.mu.Unlock()
	if known {
		return answer
	}
	answer = ask(key)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= most {
		m.answers = map[K]V{}
	}
	m.answers[key] = answer
	return answer
}

type answer[T any] struct {
	value T
	err   error
}

// ask is a memo's get for a question that can fail. A long one is not kept.
func ask[T any](m *memo[string, answer[T]], question string, of func(string) (T, error)) (T, error) {
	const longest = 512
	if len(question) > longest {
		return of(question)
	}
	a := m.get(strings.Clone(question), func(question string) answer[T] {
		value, err := of(question)
		return answer[T]{value, err}
	})
	return a.value, a.err
}

// today is the machine, taken not to change during a replay: the calls of a
// session ask the same few questions again and again.
type today struct {
	shell.World
	infos      memo[string, answer[fs.FileInfo]]
	links, git memo[string, answer[string]]
}

// witness is today's world for one call, and notes what it was asked.
type witness struct {
	*today
	sawFile, askedGit bool
}

func (w *witness) Lstat(path string) (fs.FileInfo, error) {
	w.sawFile = true
	return ask(&w.infos, path, w.World.Lstat)
}

func (w *witness) Readlink(path string) (string, error) {
	w.sawFile = true
	return ask(&w.links, path, w.World.Readlink)
}

func (w *witness) ReadDir(path string) ([]fs.DirEntry, error) {
	w.sawFile = true
	return w.World.ReadDir(path)
}

func (w *witness) Git(dir string, env []string, args ...string) (string, error) {
	w.askedGit = true
	question := dir + "\x00" + strings.Join(env, "\x00") + "\x00\x00" + strings.Join(args, "\x00")
	return ask(&w.git, question, func(string) (string, error) { return w.World.Git(dir, env, args...) })
}

// bare is a world with today's environment and nothing else.
type bare struct {
	shell.Blank
	env shell.World
}

func (b bare) Getenv(name string) string { return b.env.Getenv(name) }
