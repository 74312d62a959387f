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

// A header stands above each of our lines in an exclude file, which all
// worktrees share, and lists the installs that need it. It repeats the line,
// so that no other is taken for ours once somebody has edited the file.
const excludeFormat = "# perimeter hides %[1]s for: %[2]s\n%[1]s\n"

var excludeHeader = regexp.MustCompile(`^# perimeter hides (.+) for: ([^:]*)$`)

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
			fmt.Fprintf(&out, excludeFormat, pattern, strings.Join(ids, " "))
		}
	}
	lines := strings.SplitAfter(text, "\n")
	last := lines[len(lines)-1] // it has no line end, so ours go before it
	for lines = lines[:len(lines)-1]; len(lines) > 0; lines = lines[1:] {
		header := excludeHeader.FindStringSubmatch(lines[0])
		if header == nil {
			out.WriteString(lines[0])
			continue
		}
		pattern := header[1]
		if len(lines) > 1 && strings.TrimRight(lines[1], "\r\n") == pattern {
			lines = lines[1:]
		}
		ids := slices.DeleteFunc(strings.Fields(header[2]), func(other string) bool { return other == id })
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
