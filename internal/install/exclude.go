package install

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/perimeter/perimeter/internal/change"
)

// pattern returns the exclude line for a path, or "" if git would not see it.
func (c checkout) pattern(path string) string {
	rel, inside := c.relative(path)
	if !inside {
		return ""
	}
	return "/" + globSpecial.ReplaceAllString(rel, `\$0`)
}

var globSpecial = regexp.MustCompile(`[][*?\\ ]`)

// excludeHeader stands above each of our lines in an exclude file, and lists
// the installs that need it. All worktrees share that file.
const excludeHeader = "# perimeter, for installs:"

// setExclude makes pattern the line that an install holds in the exclude file
// of a git directory, whose lock the caller has. With "" it holds none.
func setExclude(batch *change.Batch, gitDir, id, pattern string) error {
	if gitDir == "" {
		return nil
	}
	file := filepath.Join(gitDir, "info", "exclude")
	change.Sweep(file)
	old, err := change.Read(file)
	if err != nil || old == nil && pattern == "" {
		return err
	}
	return batch.Write(file, []byte(withExclude(string(old), id, pattern)), 0o666)
}

func withExclude(text, id, missing string) string {
	var out strings.Builder
	add := func(ids []string, pattern string) {
		if len(ids) > 0 {
			fmt.Fprintln(&out, excludeHeader, strings.Join(ids, " "))
			fmt.Fprintln(&out, pattern)
		}
	}
	lines := strings.SplitAfter(text, "\n")
	last := lines[len(lines)-1] // it has no line end, so ours go before it
	for lines = lines[:len(lines)-1]; len(lines) > 0; lines = lines[1:] {
		list, ours := strings.CutPrefix(lines[0], excludeHeader)
		if !ours || len(lines) < 2 {
			out.WriteString(lines[0])
			continue
		}
		lines = lines[1:]
		pattern := strings.TrimRight(lines[0], "\r\n")
		ids := slices.DeleteFunc(strings.Fields(list), func(other string) bool { return other == id })
		if missing != "" && pattern == missing {
			ids, missing = append(ids, id), ""
			slices.Sort(ids)
		}
		add(ids, pattern)
	}
	if missing != "" {
		add([]string{id}, missing)
	}
	return out.String() + last
}
