// Package journal keeps the log of what guards denied, asked about, noted or
// failed at. The log is readable by its owner only, bounded in size, and safe
// under concurrent writers.
package journal

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Version is the format of an entry.
const Version = 1

// Failure is the action of an entry about a guard that could not do its work.
const Failure = "error"

// Entry is one line of the log.
type Entry struct {
	Version int       `json:"v"`
	Time    time.Time `json:"time"`
	Action  string    `json:"action"` // deny, ask, log or error
	Code    string    `json:"code"`
	Rule    string    `json:"rule,omitempty"` // its name, which the code need not be
	Profile string    `json:"profile,omitempty"`
	Harness string    `json:"harness,omitempty"`
	Task    string    `json:"task,omitempty"`
	Session string    `json:"session,omitempty"`
	Root    string    `json:"root,omitempty"`
	Dir     string    `json:"dir,omitempty"`
	Tool    string    `json:"tool,omitempty"`
	Input   string    `json:"input,omitempty"` // the command or paths, never a file's content
	Message string    `json:"message,omitempty"`

	// Call is the same for every guard that judges one call. Guard tells the
	// guards apart where the harness gives calls no id, and so a second guard
	// from a second call.
	Call  string `json:"call,omitempty"`
	Guard string `json:"guard,omitempty"`
}

const (
	maxFile = 4 << 20      // there are two: the current and the previous
	maxText = 2 << 10      // of each field
	maxLine = 64 * maxText // even if every byte needs an escape
)

// Path returns the current log file under perimeter's state directory.
func Path(home string) string { return filepath.Join(home, "log", "current.jsonl") }

func previousPath(home string) string { return filepath.Join(home, "log", "previous.jsonl") }

// Append masks credentials in an entry and adds it to the log. Of two guards'
// entries for one call, only the one that says more is kept.
func Append(home string, e Entry) error {
	e.Version = Version
	if e.Time.IsZero() {
		e.Time = time.Now().UTC()
	}
	masked := Mask(Clip(e.Input, 4*maxText))
	if e.Action == Failure {
		e.Message = Mask(Clip(e.Message, 4*maxText))
	} else if masked != e.Input {
		e.Message = "" // it may quote the call unquoted and expanded, where no mask fits
	}
	e.Input = masked
	for _, text := range [...]*string{&e.Input, &e.Message, &e.Tool, &e.Dir, &e.Session} {
		*text = Clip(*text, maxText)
	}

	file, size, locked, err := openCurrent(home)
	if err != nil {
		return err
	}
	defer file.Close()
	tail := make([]byte, min(size, tailSize))
	if _, err := file.ReadAt(tail, size-int64(len(tail))); err != nil {
		return err
	}
	var text []byte
	if old, start, end := e.twin(tail); old != nil {
		if !e.outranks(old) || !locked {
			return nil
		}
		e.Task, text = cmp.Or(e.Task, old.Task), tail[end:]
		if err := file.Truncate(size - int64(len(tail)-start)); err != nil {
			return err
		}
	}
	if len(tail) > 0 && tail[len(tail)-1] != '\n' {
		text = append(text, '\n') // a full disk cut the last line short
	}
	line, _ := json.Marshal(e) // strings and a valid time always encode
	_, err = file.Write(append(append(text, line...), '\n'))
	return err
}

const (
	tailSize = 16 << 10        // how far back a twin is looked for
	sameCall = 3 * time.Second // how far apart two guards judge one call
)

// twin finds another guard's entry for the same call, and its place in tail.
func (e *Entry) twin(tail []byte) (old *Entry, start, end int) {
	for line := range bytes.Lines(tail) {
		start, end = end, end+len(line)
		has := func(fingerprint string) bool { return fingerprint != "" && bytes.Contains(line, []byte(fingerprint)) }
		if !has(e.Call) || has(e.Guard) || line[len(line)-1] != '\n' {
			continue
		}
		old = &Entry{}
		if json.Unmarshal(line, old) == nil && old.Call == e.Call && (old.Action == Failure) == (e.Action == Failure) && e.Time.Sub(old.Time) < sameCall {
			return old, start, end
		}
	}
	return nil, 0, 0
}

// outranks reports whether an entry says more than its twin: a stricter
// action, or else the task.
func (e *Entry) outranks(old *Entry) bool {
	actions := []string{"log", "ask", "deny"}
	stricter := slices.Index(actions, e.Action) - slices.Index(actions, old.Action)
	return stricter > 0 || stricter == 0 && old.Task == "" && e.Task != ""
}

// Fingerprint returns a short name for some texts, such as those of one call.
func Fingerprint(parts ...string) string {
	hash := fnv.New64a()
	for _, part := range parts {
		hash.Write([]byte(part + "\x00"))
	}
	return strconv.FormatUint(hash.Sum64(), 36)
}

// Clip cuts text to limit bytes, and marks the cut.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "..."
}

// Read returns the log's entries, oldest first. A missing log has none, and a
// damaged line is passed over.
func Read(home string) ([]Entry, error) {
	var entries []Entry
	for _, path := range []string{previousPath(home), Path(home)} {
		data, err := os.ReadFile(path)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fmt.Errorf("read the log: %w", err)
		}
		for line := range bytes.Lines(data) {
			var e Entry
			if json.Unmarshal(line, &e) == nil && e.Version > 0 {
				entries = append(entries, e)
			}
		}
	}
	return entries, nil
}
