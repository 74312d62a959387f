package verify

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func writeLock(t *testing.T, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), LockName)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

const sampleLock = lockHeader + `format: 1
harnesses:
  pi:
    version: 1.12.0
    tools:
      bash: {class: command, verdicts: {worker: by-input}, fields: [command]}
`

func TestReadLockAsEditorsSaveIt(t *testing.T) {
	want := Tool{Class: "command", Verdicts: map[string]string{"worker": byInput}, Fields: []string{"command"}}
	for name, text := range map[string]string{
		"plain":            sampleLock,
		"CRLF":             strings.ReplaceAll(sampleLock, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + sampleLock,
		"no final newline": strings.TrimSpace(sampleLock),
	} {
		lock, err := ReadLock(writeLock(t, text))
		if err != nil || !reflect.DeepEqual(lock.Harnesses["pi"].Tools["bash"], want) {
			t.Errorf("%s: got %+v, %v", name, lock, err)
		}
	}
}

func TestReadLockRefuses(t *testing.T) {
	for text, cause := range map[string]string{
		"":                              "does not start with 'format: 1'",
		"format: 2\nnovel: true\n":      "has format 2",
		sampleLock + "<<<<<<< HEAD":     "line 9",
		sampleLock + "      bash: {}\n": "already defined at line 8",
		strings.Replace(sampleLock, "tools:", "tool:", 1): "line 7: field tool not found",
	} {
		path := writeLock(t, text)
		if _, err := ReadLock(path); err == nil || !strings.Contains(err.Error(), cause) || !strings.Contains(err.Error(), path) {
			t.Errorf("%q: got %v, want the path and %q", text, err, cause)
		}
	}
}

func TestWriteLeavesAnEqualLockAlone(t *testing.T) {
	path := writeLock(t, strings.ReplaceAll(sampleLock, "\n", "\r\n"))
	lock, err := ReadLock(path)
	if err != nil {
		t.Fatal(err)
	}
	if changed, err := lock.Write(path); changed || err != nil {
		t.Errorf("got %v, %v", changed, err)
	}
}

// A harness chooses the names, so any must survive.
func TestLockRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), LockName)
	name := rapid.StringMatching(`[-a-zA-Z0-9_.:#&*!{}\[\],'" é]{1,12}|null|true|1\.0`)
	rapid.Check(t, func(t *rapid.T) {
		tool := Tool{
			Class:    "other",
			Verdicts: map[string]string{name.Draw(t, "profile"): "allow"},
			Fields:   rapid.SliceOfN(name, 1, 30).Draw(t, "fields"),
		}
		want := &Lock{lockFormat, map[string]Surface{"pi": {name.Draw(t, "version"), map[string]Tool{name.Draw(t, "tool"): tool}}}}
		if _, err := want.Write(path); err != nil {
			t.Fatal(err)
		}
		if got, err := ReadLock(path); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("got %+v, %v", got, err)
		}
	})
}
