package policy

import (
	"os"
	"slices"
	"time"

	"github.com/perimeter/perimeter/internal/engine"
)

// Live returns a function that gives the policy as it is now. It calls load
// again only if that failed, or one of the policy's files has changed.
func Live(load func() (*File, error)) func() (*engine.Policy, error) {
	var (
		file *File
		seen []stamp
	)
	return func() (*engine.Policy, error) {
		if file != nil && slices.Equal(seen, stamps(file.Sources)) {
			return file.Compiled, nil
		}
		var err error
		if file, err = load(); err != nil {
			file = nil
			return nil, err
		}
		seen = stamps(file.Sources)
		return file.Compiled, nil
	}
}

type stamp struct {
	size     int64
	modified time.Time
}

func stamps(paths []string) []stamp {
	all := make([]stamp, len(paths))
	for i, path := range paths {
		if info, err := os.Stat(path); err == nil {
			all[i] = stamp{info.Size(), info.ModTime()}
		}
	}
	return all
}
