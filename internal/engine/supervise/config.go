// Package supervise keeps a fleet's watcher armed and wakes the agent for it.
package supervise

// Config is a policy's supervision section.
type Config struct {
	Profile string
}
