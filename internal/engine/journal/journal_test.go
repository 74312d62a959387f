package journal

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"
)

func mustAppend(t *testing.T, home string, e Entry) {
	t.Helper()
	if err := Append(home, e); err != nil {
		t.Error(err)
	}
}

func mustRead(t *testing.T, home string) []Entry {
	t.Helper()
	entries, err := Read(home)
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

// Writers fill the log one and a half times over, so it turns once under them.
func TestConcurrentWritersLoseNothing(t *testing.T) {
	const writers, each = 32, 48
	home, text := t.TempDir(), strings.Repeat("x", maxText)
	var all sync.WaitGroup
	for w := range writers {
		all.Go(func() {
			for i := range each {
				mustAppend(t, home, Entry{Code: strconv.Itoa(w*each + i), Dir: text, Tool: text})
			}
		})
	}
	all.Wait()
	seen := map[string]bool{}
	for _, e := range mustRead(t, home) {
		seen[e.Code] = true
	}
	if len(seen) != writers*each {
		t.Errorf("%d of %d entries are left", len(seen), writers*each)
	}
}

func TestBoundedAndPrivate(t *testing.T) {
	home, text := filepath.Join(t.TempDir(), "new"), strings.Repeat("é", maxText)
	const count = 3 * maxFile / (3 * maxText)
	for i := range count {
		mustAppend(t, home, Entry{Code: strconv.Itoa(i), Dir: text, Tool: text, Session: text})
	}
	for _, path := range []string{home, filepath.Dir(Path(home)), Path(home), previousPath(home)} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 || info.Size() > maxFile {
			t.Errorf("%s: %v, %v", path, info, err)
		}
	}
	if entries := mustRead(t, home); len(entries) >= count || entries[len(entries)-1].Code != strconv.Itoa(count-1) {
		t.Errorf("%d entries are left of %d", len(entries), count)
	}
}

func TestDamagedAndNewerLines(t *testing.T) {
	home := t.TempDir()
	if entries := mustRead(t, home); entries != nil {
		t.Errorf("a missing log has %v", entries)
	}
	mustAppend(t, home, Entry{})
	if err := os.WriteFile(Path(home), []byte(`{"v":2,"code":"newer","extra":[]}`+"\n"+`{"v":1,"code":"cut sh`), 0o600); err != nil {
		t.Fatal(err)
	}
	mustAppend(t, home, Entry{Code: "next", Input: "a\n\"b\"\xff"})
	if entries := mustRead(t, home); len(entries) != 2 || entries[0].Code != "newer" || entries[1].Input != "a\n\"b\"\ufffd" {
		t.Errorf("got %+v", entries)
	}
}

func TestHeldLockDoesNotStopAWriter(t *testing.T) {
	home := t.TempDir()
	holder, _, err := OpenLocked(Path(home), 0)
	if err != nil {
		t.Fatal(err)
	}
	defer holder.Close()
	mustAppend(t, home, Entry{Code: "a"})
	if entries := mustRead(t, home); len(entries) != 1 {
		t.Errorf("got %+v", entries)
	}
}

func TestOneCallKeepsTheEntryThatSaysMost(t *testing.T) {
	twins := []Entry{{Action: "log"}, {Action: "ask"}, {Action: "deny"}, {Action: "deny", Task: "t"}}
	rapid.Check(t, func(r *rapid.T) {
		home := t.TempDir()
		for _, e := range rapid.Permutation(twins).Draw(r, "order") {
			e.Call = "call"
			mustAppend(t, home, e)
			mustAppend(t, home, Entry{Action: Failure})
		}
		all := mustRead(t, home)
		kept := slices.DeleteFunc(slices.Clone(all), func(e Entry) bool { return e.Call == "" })
		if len(all) != len(twins)+1 || len(kept) != 1 || kept[0].Action != "deny" || kept[0].Task != "t" {
			r.Errorf("got %+v", all)
		}
	})
}

func TestCredentialsStayOutOfEveryField(t *testing.T) {
	const command = "tool --password hunter2"
	home := t.TempDir()
	mustAppend(t, home, Entry{Action: "deny", Input: command, Message: "[r] Do not run " + command})
	mustAppend(t, home, Entry{Action: "deny", Input: strings.Repeat("ls;", 2*maxText) + command, Message: command})
	mustAppend(t, home, Entry{Action: Failure, Message: "cannot parse " + command})
	if text, _ := os.ReadFile(Path(home)); strings.Contains(string(text), "hunter2") || strings.Count(string(text), Masked) != 2 {
		t.Errorf("the log has %s", text)
	}
}
