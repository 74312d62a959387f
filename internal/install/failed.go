package install

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/perimeter/perimeter/gen"
	"github.com/perimeter/perimeter/internal/engine"
	"github.com/perimeter/perimeter/internal/engine/journal"
)

// A checker that cannot run cannot log that either, and under on_error: allow
// nobody else would notice. So its hook or adapter runs this script, which
// logs it once.
const failedScript = `umask 077
set -C
true >%s && mkdir -p %s || exit
printf '%%s%%s%%s\n' %s "$(date -u +%%Y-%%m-%%dT%%H:%%M:%%SZ)" %s >>%s
`

func (r *Record) failedScript() string { return filepath.Join(r.dir, "failed.sh") }

// failedMark exists once the script has run.
func (r *Record) failedMark() string { return filepath.Join(r.dir, "failed") }

func (h Home) failedFile(r *Record) (gen.File, error) {
	entry, err := json.Marshal(journal.Entry{
		Version: journal.Version, Action: journal.Failure, Code: engine.Unavailable,
		Profile: r.Profile, Harness: r.Harness, Task: r.Task, Root: r.Root,
		Message: "the checker could not run, and calls go unchecked; see perimeter doctor",
	})
	before, after, _ := strings.Cut(string(entry), time.Time{}.Format(time.RFC3339))
	log, q := journal.Path(string(h)), gen.ShellWords
	script := fmt.Appendf(nil, failedScript, q(r.failedMark()), q(filepath.Dir(log)), q(before), q(after), q(log))
	return gen.File{Path: r.failedScript(), Data: script}, err
}
