package replay

import (
	"strings"
	"sync"
)

// memo remembers the answers to short questions, and forgets them all when it
// has many. It is safe for concurrent use.
type memo[V any] struct {
	mu      sync.Mutex
	answers map[string]V
}

func (m *memo[V]) get(question string, ask func() V) V {
	const longest, most = 512, 1 << 14
	if len(question) > longest {
		return ask()
	}
	m.mu.Lock()
	answer, known := m.answers[question]
	m.mu.Unlock()
	if known {
		return answer
	}
	answer = ask()
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.answers == nil || len(m.answers) >= most {
		m.answers = map[string]V{}
	}
	m.answers[strings.Clone(question)] = answer
	return answer
}

type result[T any] struct {
	value T
	err   error
}

// try is a memo's get for a question that can fail.
func try[T any](m *memo[result[T]], question string, ask func(string) (T, error)) (T, error) {
	r := m.get(question, func() result[T] {
		value, err := ask(strings.Clone(question))
		return result[T]{value, err}
	})
	return r.value, r.err
}
